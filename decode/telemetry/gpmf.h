#pragma once

#include <optional>
#include <string_view>
#include <vector>

/// GoPro's metadata format: nested records, each a key, a type and a number of like samples.
namespace framepipe::telemetry::gpmf {

struct Record {
  std::string_view key;
  char type = 0;  ///< 0 if the data is more records; `?` if a TYPE record describes the samples
  std::size_t sample_bytes = 0;
  std::string_view data;
};

/// Takes the next record off `bytes`; empty at their end. Throws an Error if it is cut short.
std::optional<Record> take_record(std::string_view& bytes);

/// All the numbers of `record`, sample after sample. `field_types` is the stream's TYPE. Throws an
/// Error if the samples are not made of such numbers.
std::vector<std::vector<double>> read_samples(const Record& record, std::string_view field_types);

}  // namespace framepipe::telemetry::gpmf
