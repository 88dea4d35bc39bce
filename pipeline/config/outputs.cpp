#include "pipeline/config/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/address.h"
#include "core/text.h"
#include "encode/files/rules.h"
#include "encode/image/image_type.h"
#include "encode/network/protocols.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"
#include "pipeline/config/path_template.h"

namespace framepipe::pipeline {
namespace {

std::optional<std::string> optional_name(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  return text::lower_case(text::trimmed(arguments.text(name)));
}

std::map<std::string, std::string> read_encoder_options(const ConfigNode* map) {
  std::map<std::string, std::string> options;
  if (map == nullptr || map->is(ConfigNode::Kind::kNull)) return options;
  if (!map->is(ConfigNode::Kind::kMap)) map->fail("options must be a map, as in {tune: film}");
  for (const ConfigNode& option : map->items) {
    if (!option.is(ConfigNode::Kind::kScalar)) {
      option.fail(fmt::format("the option '{}' must have a single value", option.key));
    }
    options[option.key] = option.text;
  }
  return options;
}

encode::Drop read_drop(const NameList& kinds) {
  const auto has = [&](const char* kind) {
    return std::count(kinds.begin(), kinds.end(), kind) > 0;
  };
  return {.location = has("location"),
          .audio = has("audio"),
          .subtitles = has("subtitles"),
          .data = has("data"),
          .sidecar = has("sidecar")};
}

void check_output_path(const OutputConfig& output) {
  if (!output.path) {
    // The default is a video or, for a photo, an image; only `quality` can suit the second.
    const encode::EncodeSettings& keys = output.encoding;
    return encode::check_settings(
        keys.quality && !keys.codec ? default_path(".jpg") : default_path(), keys);
  }
  const bool is_address = encode::is_output_address(*output.path);
  if (!is_address) encode::refuse_address(*output.path);
  const PathTemplate path(*output.path);
  encode::check_settings(*output.path, output.encoding);
  if (path.has(Placeholder::kSigma) && output.level_sigmas.empty()) {
    throw UsageError("{sigma} needs the levels of a pyramid");
  }
  if (path.has(Placeholder::kFrame) &&
      encode::output_kind(*output.path) != encode::OutputKind::kImages) {
    throw UsageError("{frame} is for images, which have a file for each frame");
  }
  if (*output.path == "-" && output.level_sigmas.size() > 1) {
    throw UsageError("standard output takes one level; end the chain with mosaic to join them");
  }
  if (is_address && output.level_sigmas.size() > 1 && !path.has(Placeholder::kLevel)) {
    throw UsageError("an address takes one level; end the chain with mosaic to join them");
  }
}

OutputConfig read_output(const ConfigNode& node, const Chain& shared,
                         const std::optional<std::string>& path_flag) {
  const Arguments keys =
      read_arguments(node, "an output", output_keys(), {kOptionsKey.name, kOutputChainKey.name});
  OutputConfig output{.path = path_flag,
                      .chain = read_chain(node),
                      .encoding = {.codec = optional_name(keys, "codec"),
                                   .crf = optional_number<double>(keys, "crf"),
                                   .preset = optional_name(keys, "preset"),
                                   .bitrate = optional_number<std::int64_t>(keys, "bitrate"),
                                   .gop = optional_number<int>(keys, "gop"),
                                   .quality = optional_number<int>(keys, "quality"),
                                   .pixel_format = optional_name(keys, "pixel_format"),
                                   .options = read_encoder_options(node.find("options")),
                                   .wants_aac = keys.has("audio_codec"),
                                   .faststart = keys.flag("faststart"),
                                   .drop = read_drop(std::get<NameList>(keys.value("drop")))}};
  if (!path_flag && keys.has("path")) output.path = keys.text("path");
  output.level_sigmas = check_chain(shared, output.chain);
  try {
    check_output_path(output);
  } catch (const UsageError& error) {
    if (path_flag) throw UsageError(fmt::format("-o {}: {}", shown_name(*path_flag), error.what()));
    node.fail(error.what());
  }
  return output;
}

std::vector<ConfigNode> output_nodes(const ConfigNode& root) {
  const ConfigNode* list = root.find("outputs");
  if (list != nullptr && !list->is(ConfigNode::Kind::kList) && !list->is(ConfigNode::Kind::kNull)) {
    list->fail("outputs must be a list, each starting with '- ', as in `- path: out.mp4`");
  }
  if (list == nullptr || list->items.empty()) return {ConfigNode{.origin = root.origin, .line = 1}};
  if (list->items.size() > kMaxOutputs) {
    list->fail(
        fmt::format("there are {} outputs, and the limit is {}", list->items.size(), kMaxOutputs));
  }
  return list->items;
}

}  // namespace

std::string default_path(std::string_view extension) {
  return std::string("{stem}_{config}").append(extension);
}

std::vector<OutputConfig> read_outputs(const ConfigNode& root, const Chain& shared,
                                       const std::optional<std::string>& path_flag) {
  const std::vector<ConfigNode> nodes = output_nodes(root);
  if (path_flag && nodes.size() > 1) {
    throw UsageError(fmt::format("-o names the only output, but {} has {}; use --output-dir",
                                 root.origin->name, nodes.size()));
  }
  std::vector<OutputConfig> outputs;
  outputs.reserve(nodes.size());
  for (const ConfigNode& node : nodes) outputs.push_back(read_output(node, shared, path_flag));
  return outputs;
}

void retarget_output(ConfigNode& root, const std::string& path_flag) {
  if (!encode::is_output_address(path_flag)) encode::refuse_address(path_flag);
  ConfigNode* outputs = root.find("outputs");
  if (outputs == nullptr || outputs->items.size() != 1) return;
  ConfigNode& output = outputs->items.front();
  if (!output.is(ConfigNode::Kind::kMap)) return;
  const ConfigNode* path = output.find("path");
  const std::string own_path = path != nullptr ? path->text : default_path();
  // Each type of image is a kind of its own here, since only JPEG has a quality.
  const auto kind_of = [](const std::string& name) {
    const encode::ImageType* image = encode::find_image_type(name);
    return std::pair(encode::output_kind(name), image != nullptr ? image->codec : AV_CODEC_ID_NONE);
  };
  if (kind_of(own_path) == kind_of(path_flag)) return;

  std::erase_if(output.items, [](const ConfigNode& member) {
    const std::string key = canonical_name(member.key);
    if (key == "drop") return false;  // it suits every kind, and may keep a place secret
    const auto is_key = [&](const Parameter& known) { return known.name == key; };
    return key == "options" || std::any_of(output_keys().begin(), output_keys().end(), is_key);
  });
}

}  // namespace framepipe::pipeline
