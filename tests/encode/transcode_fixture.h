#pragma once

#include "tests/encode/sink_fixture.h"

namespace framepipe::test {

/// Takes real files through the decoder to a sink.
class TranscodeTest : public SinkTest {
 protected:
  /// Two seconds of tiny video; `arguments` add further inputs and the output's options.
  std::filesystem::path make_input(const std::string& name, const Command& arguments);

  /// Returns the output's path, and sets `dropped`.
  std::filesystem::path transcode(const std::filesystem::path& input, const std::string& name,
                                  const Trim& trim = {},
                                  const encode::EncodeSettings& settings = {});

  /// The packets of one stream, end to end.
  static std::string payload(const std::filesystem::path& path, const std::string& stream);

  TempFolder inputs;
  std::string dropped;  ///< a reason on each line
};

}  // namespace framepipe::test
