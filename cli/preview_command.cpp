#include "cli/commands.h"
#include "pipeline/config/path_template.h"
#include "pipeline/preview/picture.h"
#include "pipeline/preview/sheet.h"

namespace framepipe::cli {

void preview_command(const CommandLine& line) {
  encode::refuse_address(line.run.output_folder);
  if (line.preview_path) encode::refuse_address(*line.preview_path);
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
  const bool replaces_preview = !line.preview_path && line.run.existing == ExistingOutputs::kRefuse;
  pipeline::PathClaims claims(replaces_preview ? ExistingOutputs::kOverwrite : line.run.existing);
  claims.add_config(config);
  claims.add_input(input);
  const std::vector<pipeline::Target> targets = claims.claim({{.path = path}}, input, 0);
  if (targets.empty()) return;
  encode::FileRules rules = targets.front().rules;
  rules.overwrite = line.run.overwrites();
  if (replaces_preview) rules.is_expendable = decode::is_framepipe_output;
  if (!encode::is_stream(path) && !rules.may_replace(path)) rules.refuse(path);

  pipeline::save_picture(pipeline::compose_sheet(pipeline::snapshot_stages(
                             config, line.run.for_input(input, config.settings))),
                         path, rules);
  log::info("wrote {}", path.string());
}

}  // namespace framepipe::cli
