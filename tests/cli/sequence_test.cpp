// Random sequences of commands, in a folder that also holds a user's files. Other sequences are run
// with --gtest_random_seed=N.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <regex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/file.h"
#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

namespace fs = std::filesystem;

/// Each file's name and bytes.
using Snapshot = std::map<std::string, std::string>;

Snapshot snapshot_of(const fs::path& folder) {
  Snapshot found;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      found[entry.path().lexically_relative(folder)] = read_file(entry.path());
  }
  return found;
}

bool holds(const Snapshot& files, const std::string& name, const std::string& bytes) {
  return files.contains(name) && files.at(name) == bytes;
}

/// As `holds`, but for the random identifiers that Matroska has before its first cluster.
bool holds_like(const Snapshot& files, const std::string& name, const std::string& bytes) {
  if (!name.ends_with(".mkv") || !files.contains(name)) return holds(files, name, bytes);
  const std::size_t cluster = bytes.find("\x1F\x43\xB6\x75");
  return files.at(name).size() == bytes.size() && files.at(name).ends_with(bytes.substr(cluster));
}

/// What the names of an output's levels, images, table and sidecar have in common.
std::string family_of(const std::string& name) {
  static const std::regex kEnding(R"((_\d+|_frames)*(~\d+)?(\.\w+)+$)");
  return std::regex_replace(name, kEnding, "");
}

std::string without_numbers(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

/// What a command makes in an empty folder: each output, with the files that belong to it.
using CleanRun = std::map<std::string, Snapshot>;

struct Step {
  Command job;  ///< all that decides the outputs
  std::string existing;
  Command records;  ///< `--stats` or `--report`, and its file
  int signal = 0;

  bool overwrites() const { return existing == "--overwrite"; }
};

class CommandSequence : public Program, public testing::WithParamInterface<int> {
 protected:
  enum class Origin { kUser, kFinished, kUnfinished };

  void SetUp() override {
    make_clip("a.mp4", 36);
    make_clip("b.mkv", 30, {"-vf", "hflip"});
    write_file(folder / "a.SRT",
               "1\n00:00:00,000 --> 00:00:00,300\n[latitude: 47] [longitude: 8]\n\n"
               "2\n00:00:00,300 --> 00:00:01,200\n[latitude: 48] [longitude: 9]\n");
    fs::create_directory(work_);
    if (setxattr(work_.c_str(), "user.test", "1", 1, 0) != 0)
      GTEST_SKIP() << "the file system has no extended attributes";
  }

  /// A sequence keeps to a few jobs, so that they often meet each other's files.
  void run_sequence(int steps) {
    const std::vector<Command> jobs{random_job(), random_job(), random_job()};
    for (int count = 0; count < steps && !HasFailure(); ++count) {
      const Step step = random_step(pick(jobs));
      const CleanRun& clean = clean_run(step.job);
      if (one_in(3)) plant_a_file(clean);
      if (one_in(3)) remove_a_file();
      history_ += testing::PrintToString(step.job + Command{step.existing} + step.records) +
                  ", signal " + std::to_string(step.signal) + "\n";
      const Snapshot before = snapshot_of(work_);
      const ProcessResult result = execute(step);
      const Snapshot after = snapshot_of(work_);

      SCOPED_TRACE(history_ + result.err);
      check_status(step, clean, before, result.status);
      check_what_changed(step, clean, before, after, result.status);
      check_outputs(step, clean, before, after, result);
      note_origins(before, after);
    }
  }

 private:
  // The standard distributions differ between libraries, and a seed must mean one sequence.
  bool one_in(unsigned count) { return random_() % count == 0; }
  template <typename Item = std::string>
  Item pick(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  Command random_job() {
    return pick<Command>({{"blur", "-o", "o.mp4"},
                          {"blur", "-o", "o.mov"},
                          {"equalize", "-o", "o.mkv"},
                          {"enhance", "-o", "o.ts"},
                          {"blur", "-o", "o.y4m"},
                          {"dwt", "-o", "o.npy"},
                          {"blur", "-o", "o.jpg"},
                          {"equalize", "-o", "o.png"},
                          {"stills", "--set=select.every=0.2"},
                          {"stills", "--set=select.every=0.5"},
                          {"deliver"},
                          {"pyramid", "--set=pyramid.sigmas=[1,2]", "-o", "o.mp4"},
                          {"pyramid", "--set=pyramid.sigmas=[1,2,3]", "-o", "o.mp4"}});
  }

  Step random_step(const Command& job) {
    Step step{.job = job + Command{folder / (one_in(4) ? "b.mkv" : "a.mp4")}};
    step.existing = pick({"", "--overwrite", "--skip-existing"});
    if (one_in(4)) step.signal = pick<int>({SIGINT, SIGTERM, SIGKILL});
    if (one_in(2)) step.job.emplace_back("--start=0.2");
    if (step.signal != 0) return step;
    if (one_in(3)) step.job.emplace_back("--frames=7");
    if (one_in(3)) step.records = {pick({"--stats", "--report"}), "records"};
    return step;
  }

  static Command command_for(const Command& job) {
    return Command{program_path(), "run", "--backend=cpu", "--threads=1", "--batch=1"} + job;
  }

  const CleanRun& clean_run(const Command& job) {
    const auto [entry, is_new] = clean_runs_.try_emplace(job);
    if (!is_new) return entry->second;
    const TempFolder empty;
    const ProcessResult result =
        run_process(command_for(job) + Command{"--stats=-"}, {empty.path()});
    if (result.status != 0) throw std::runtime_error("a clean run failed: " + result.err);
    const Snapshot made = snapshot_of(empty.path());
    const auto summary = nlohmann::json::parse(lines_of(result.out).back());
    for (const auto& output : summary["outputs"]) {
      const std::string path = output["path"];
      for (const auto& [name, bytes] : made) {
        const bool belongs = path.ends_with(".csv")
                                 ? family_of(name) == family_of(path)
                                 : fs::path(name).stem() == fs::path(path).stem();
        if (belongs) entry->second[path][name] = bytes;
      }
    }
    return entry->second;
  }

  /// Puts a user's file where the run will write, or where it would pass for the run's.
  void plant_a_file(const CleanRun& clean) {
    std::vector<std::string> names{"records"};
    for (const auto& [output, parts] : clean) {
      const fs::path path = output;
      const fs::path part = std::next(parts.begin(), random_() % parts.size())->first;
      names.insert(names.end(),
                   {path, part, fs::path(path).replace_extension(".SRT"),
                    fs::path(path).replace_extension(".partial" + path.extension().string()),
                    fs::path(part).replace_extension(".partial" + part.extension().string()),
                    family_of(part) + "_000099" + part.extension().string()});
    }
    const std::string name = pick(names);
    // Without its table, nothing shows that an unfinished set's images are unfinished.
    if (name.ends_with(".partial.csv") && origins_.contains(name)) return;
    fs::create_directories((work_ / name).parent_path());
    // An edited image or video keeps its output tag.
    const bool is_edit = fs::exists(work_ / name) && !name.ends_with(".csv") && name != "records";
    const std::string kept = is_edit ? read_file(work_ / name) : "";
    if (one_in(2)) fs::remove(work_ / name);
    write_file(work_ / name, kept + "the user's " + std::to_string(random_()));
    origins_[name] = Origin::kUser;
    history_ += "the user writes " + name + "\n";
  }

  void remove_a_file() {
    std::vector<std::string> names;
    for (const auto& [name, origin] : origins_) {
      const bool is_image = name.ends_with(".jpg") || name.ends_with(".png");
      if (origin == Origin::kUser || (origin == Origin::kFinished && !is_image))
        names.push_back(name);
    }
    if (names.empty()) return;
    const std::string name = pick(names);
    fs::remove(work_ / name);
    origins_.erase(name);
    history_ += "the user removes " + name + "\n";
  }

  ProcessResult execute(const Step& step) const {
    Command command = command_for(step.job) + step.records;
    if (!step.existing.empty()) command.push_back(step.existing);
    return step.signal == 0 ? run_process(command, {work_}) : interrupt(command, step.signal);
  }

  /// The run's records go to a pipe that has room for only a few, so it cannot end before the
  /// signal.
  ProcessResult interrupt(const Command& command, int signal) const {
    const TempFolder pipes;
    mkfifo((pipes / "stats").c_str(), 0600);
    const Descriptor pipe(open((pipes / "stats").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    fcntl(pipe.get(), F_SETPIPE_SZ, 4096);
    Process process(command + Command{"--stats", pipes / "stats"}, {work_});
    std::array<char, 4096> records{};
    bool is_signalled = false;
    for (siginfo_t ended{}; ended.si_pid == 0;
         waitid(P_PID, process.id(), &ended, WEXITED | WNOHANG | WNOWAIT)) {
      pollfd wanted{.fd = pipe.get(), .events = POLLIN};
      if (poll(&wanted, 1, 5) <= 0) continue;
      if (!std::exchange(is_signalled, true)) kill(process.id(), signal);
      EXPECT_GT(read(pipe.get(), records.data(), records.size()), 0);
    }
    return process.wait();
  }

  bool is(const std::string& name, Origin origin) const {
    return origins_.contains(name) && origins_.at(name) == origin;
  }

  static bool is_skipped(const Step& step, const Snapshot& before, const std::string& output) {
    return step.existing == "--skip-existing" && before.contains(output);
  }

  static bool may_replace_records(const Step& step, const Snapshot& before) {
    if (step.overwrites() || !before.contains("records")) return true;
    const std::string& bytes = before.at("records");
    return bytes.empty() || bytes.starts_with(step.records[0] == "--stats" ? "{" : "<");
  }

  /// A run is refused only if a finished file or a user's is in its way.
  void check_status(const Step& step, const CleanRun& clean, const Snapshot& before,
                    int status) const {
    bool is_blocked = !step.records.empty() && !may_replace_records(step, before);
    for (const auto& [output, parts] : clean) {
      if (step.overwrites() || is_skipped(step, before, output)) continue;
      is_blocked |= before.contains(output);
      for (const auto& [name, bytes] : parts) {
        is_blocked |=
            before.contains(name) && before.at(name) != bytes && !is(name, Origin::kUnfinished);
      }
    }
    if (status == 1 || status == 2) {
      EXPECT_TRUE(is_blocked) << "refused for no reason";
    } else if (status != 0) {
      EXPECT_EQ(status, step.signal == SIGKILL ? -SIGKILL : 128 + step.signal);
    }
  }

  void check_what_changed(const Step& step, const CleanRun& clean, const Snapshot& before,
                          const Snapshot& after, int status) const {
    for (const auto& [name, bytes] : before) {
      if (holds(after, name, bytes)) continue;
      bool is_allowed =
          name == "records" && !step.records.empty() && may_replace_records(step, before);
      for (const auto& [output, parts] : clean) {
        if (family_of(name) != family_of(output) || is_skipped(step, before, output)) continue;
        const bool is_replaced = step.overwrites() && status == 0;
        const bool is_orphaned_sidecar = name.ends_with(".SRT") && parts.contains(name) &&
                                         !before.contains(output) && after.contains(output);
        is_allowed |= is(name, Origin::kUnfinished) || (is_replaced && parts.contains(name)) ||
                      (is(name, Origin::kFinished) && (is_replaced || is_orphaned_sidecar));
      }
      EXPECT_TRUE(is_allowed) << name << (after.contains(name) ? " changed" : " was removed");
    }
  }

  void check_outputs(const Step& step, const CleanRun& clean, const Snapshot& before,
                     const Snapshot& after, const ProcessResult& result) const {
    for (const auto& [output, parts] : clean) {
      // Whatever the status, an output that has taken its name is complete.
      const bool is_new = after.contains(output) && !holds(before, output, after.at(output));
      if (!is_new && (result.status != 0 || is_skipped(step, before, output))) continue;
      std::set<std::string> patterns;
      for (const auto& [name, bytes] : parts) {
        EXPECT_TRUE(holds_like(after, name, bytes)) << name << " is not as in a clean run";
        patterns.insert(without_numbers(name));
      }
      const std::string sidecar = fs::path(output).replace_extension(".SRT");
      const bool is_video = std::regex_search(output, std::regex("(mp4|mov|mkv|ts)$"));
      if (is_video && after.contains(sidecar) && !parts.contains(sidecar)) {
        EXPECT_THAT(result.err, HasSubstr(sidecar + " was not made with"));
      }
      if (!output.ends_with(".csv")) continue;
      for (const auto& [name, bytes] : after) {
        const bool is_stray = !parts.contains(name) && patterns.contains(without_numbers(name));
        if (!is_stray) continue;
        EXPECT_THAT(result.err, HasSubstr("left in place")) << name;
        EXPECT_TRUE(is(name, Origin::kUser) || !step.overwrites()) << name << " is stale";
      }
    }
  }

  void note_origins(const Snapshot& before, const Snapshot& after) {
    std::erase_if(origins_, [&](const auto& entry) { return !after.contains(entry.first); });
    for (const auto& [name, bytes] : after) {
      // An image with no final table is unfinished, whichever run made it first.
      const std::string family = family_of(name);
      const auto is_listed_in = [&, image = fs::path(name).filename()](const auto& table) {
        return family_of(table.first) == family && table.first.ends_with(".partial.csv") &&
               table.second.find('\n' + image.string()) != std::string::npos;
      };
      const bool is_unfinished = name.find(".partial.") != std::string::npos ||
                                 (!after.contains(family + "_frames.csv") &&
                                  std::any_of(after.begin(), after.end(), is_listed_in));
      if (is(name, Origin::kUser) && holds(before, name, bytes)) continue;
      origins_[name] = is_unfinished ? Origin::kUnfinished : Origin::kFinished;
    }
  }

  const fs::path work_ = folder / "work";
  std::mt19937 random_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed) * 100 + GetParam())};
  std::map<Command, CleanRun> clean_runs_;
  std::map<std::string, Origin> origins_;  ///< of every file in `work_`
  std::string history_;
};

TEST_P(CommandSequence, ChangesOnlyWhatItMayAndEqualsACleanRun) { run_sequence(16); }

INSTANTIATE_TEST_SUITE_P(Seeds, CommandSequence,
                         testing::Range(0, FRAMEPIPE_SANITIZED != 0 ? 1 : 3));

}  // namespace
}  // namespace framepipe::test
