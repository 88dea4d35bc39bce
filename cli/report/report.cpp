#include "cli/report/report.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/console.h"
#include "cli/report/charts.h"
#include "cli/report/html.h"
#include "core/file.h"
#include "pipeline/command/results.h"
#include "pipeline/preview/picture.h"
#include "pipeline/preview/snapshots.h"

namespace framepipe::cli {
namespace {

constexpr std::size_t kMostInputsInDetail = 20;

std::string jpeg_bytes(const Batch& picture) {
  std::string folder = std::filesystem::temp_directory_path() / "framepipe-XXXXXX";
  const auto remove = [](const char* path) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  };
  const std::unique_ptr<char, decltype(remove)> made(mkdtemp(folder.data()), remove);
  if (!made) throw Error(fmt::format("cannot make {}: {}", folder, std::strerror(errno)));
  const std::string path = folder + "/picture.jpg";
  pipeline::save_picture(picture, path);
  return read_file(path, SIZE_MAX);
}

bool can_be_read_again(const pipeline::InputName& input) {
  std::error_code ignored;
  return input.path != "-" && std::filesystem::is_regular_file(input.files().front(), ignored);
}

}  // namespace

void Report::on_batch(int position, const std::string& /*input*/,
                      const pipeline::BatchRecord& record) {
  if (batches_.size() == kMostInputsInDetail && !batches_.contains(position)) return;
  batches_[position].add(record);
}

void Report::write(std::span<const pipeline::Summary> summaries) {
  std::string body;
  if (summaries.size() > 1) body = html_table(pipeline::input_rows(summaries), true);
  if (summaries.size() == 1) batches_.try_emplace(0);
  for (const auto& [position, batches] : batches_)
    body += input_section(summaries[position], batches);
  file_.reopen();
  file_.write(html_page("framepipe: " + run_.config().name, body));
}

std::string Report::input_section(const pipeline::Summary& summary,
                                  const pipeline::BatchHistory& batches) const {
  std::string html = fmt::format("<h2>{}</h2>\n", escape_html(summary.input)) +
                     html_table(pipeline::summary_rows(summary), false);
  if (!summary.has_times()) return html;
  return html + before_and_after(summary) + throughput_chart(batches) +
         busy_chart(summary.busy, summary.frames) + timeline_chart(batches.records());
}

std::string Report::before_and_after(const pipeline::Summary& summary) const {
  constexpr int kPictureSide = 960;
  if (summary.status == RunStatus::kInterrupted || !can_be_read_again({summary.input})) return {};
  const pipeline::RunOptions& options = run_.options();
  // A flight starts on the ground, so its middle says more.
  const double seconds =
      options.trim.start_seconds + (summary.frames > 2 ? summary.video_seconds / 2 : 0);
  try {
    std::string figures;
    for (const pipeline::Snapshot& snapshot : pipeline::snapshot_ends(
             run_.config(), {summary.input, options.sequence_fps, {seconds}}, kPictureSide)) {
      figures +=
          fmt::format(R"(<figure><img alt="{0}" src="{1}"><figcaption>{0}</figcaption></figure>)",
                      snapshot.label, data_url("image/jpeg", jpeg_bytes(snapshot.picture)));
    }
    return fmt::format(R"(<h3>Before and after</h3><p>The frame at {}, before encoding.</p>
<div class="pair">{}</div>
)",
                       format_clock(seconds), figures);
  } catch (const std::exception& error) {
    return fmt::format("<p>No pictures: {}</p>\n", escape_html(error.what()));
  }
}

}  // namespace framepipe::cli
