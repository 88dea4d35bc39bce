#include <fmt/core.h>

#include <utility>

#include "cli/commands.h"
#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "core/table.h"
#include "encode/codec/choice.h"

namespace framepipe::cli {
namespace {

void add_rows(TableRows& rows, std::string label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) rows.push_back({std::exchange(label, ""), line});
}

}  // namespace

void info_command() {
  std::unique_ptr<Device> device = open_cpu_device(available_cores());
  TableRows rows{{"framepipe", FRAMEPIPE_VERSION}, {"host", device->name()}};
  try {
    for (const GpuTraits& gpu : list_gpus()) {
      rows.push_back({fmt::format("GPU {}", gpu.ordinal),
                      fmt::format("{}, sm_{}, {}", gpu.name, gpu.compute_capability,
                                  describe_bytes(gpu.memory_bytes))});
    }
    device = open_cuda_device(find_gpu(0));
  } catch (const Error& error) {
    rows.push_back({"GPU", fmt::format("none in use: {}", error.what())});
  }
  add_rows(rows, "decoders", decode::working_decoders(*device));
  add_rows(rows, "encoders", encode::working_encoders(*device));
  print(format_table(rows));
}

}  // namespace framepipe::cli
