#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace framepipe::test {
namespace {

std::string run_tool(Command command, const Command& arguments) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  ProcessResult result = run_process(command);
  if (result.status != 0) throw std::runtime_error(command.front() + " failed: " + result.err);
  return std::move(result.out);
}

}  // namespace

Process::Process(const Command& command, const ProcessOptions& options) {
  std::vector<char*> arguments;
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, options.standard_input.c_str(), O_RDONLY,
                                   0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (captured_ / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (captured_ / "err").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
  const int error =
      posix_spawnp(&id_, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Process::has_ended() const {
  siginfo_t state{};
  waitid(P_PID, id_, &state, WEXITED | WNOHANG | WNOWAIT);
  return state.si_pid != 0;
}

ProcessResult Process::wait() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          .out = read_file(captured_ / "out"),
          .err = read_file(captured_ / "err"),
          .peak_resident_kib = usage.ru_maxrss};
}

std::string ffmpeg(const Command& arguments) {
  return run_tool({"ffmpeg", "-v", "error", "-y"}, arguments);
}

std::string ffprobe(const Command& arguments) {
  return run_tool({"ffprobe", "-v", "error"}, arguments);
}

}  // namespace framepipe::test
