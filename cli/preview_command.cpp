#include "cli/commands.h"
#include "pipeline/config/path_template.h"
#include "pipeline/preview/picture.h"
#include "pipeline/preview/sheet.h"

namespace framepipe::cli {

void preview_command(const CommandLine& line) {
  const pipeline::Config config = pipeline::load_config(line.config, line.changes);
  const pipeline::InputName input = pipeline::find_inputs(line.run.inputs).front();
  const std::filesystem::path path =
      line.run.output_folder /
      pipeline::PathTemplate(line.preview_path.value_or("{stem}_{config}_preview.png"))
          .expand({.stem = input.stem(), .config = config.name});
  if (encode::output_kind(path) != encode::OutputKind::kImages) {
    throw UsageError(
        fmt::format("a preview is a picture, such as a .png; {} is not", path.string()));
  }

  // A preview is made again and again as values are tuned, so an earlier one may be replaced.
  const bool is_earlier_output =
      std::filesystem::is_regular_file(path) && decode::is_framepipe_output(path);
  const bool is_replaceable =
      !line.preview_path && is_earlier_output && line.run.existing == ExistingOutputs::kRefuse;
  pipeline::PathClaims claims(is_replaceable ? ExistingOutputs::kOverwrite : line.run.existing);
  for (const std::filesystem::path& file : input.files()) claims.add_input(file);
  if (claims.claim({{.path = path}}, input, 0).empty()) return;

  pipeline::save_picture(pipeline::compose_sheet(pipeline::snapshot_stages(
                             config, {input.path, line.run.sequence_fps, line.run.trim})),
                         path);
  log::info("wrote {}", path.string());
}

}  // namespace framepipe::cli
