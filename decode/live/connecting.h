#pragma once

#include <memory>

#include "decode/demux/demuxer.h"
#include "decode/input.h"

namespace framepipe::decode {

/// Opens an address whose sender may not be there yet, trying for up to `seconds`, which may be
/// infinite. Throws the last attempt's Error if that time passes, or on a request to stop.
std::unique_ptr<Demuxer> connect_patiently(const InputOptions& options, double seconds);

/// Opens any input. An address is tried for as long as its `idle_timeout`, or else once.
std::unique_ptr<Demuxer> open_demuxer(const InputOptions& options);

}  // namespace framepipe::decode
