#pragma once

#include <stop_token>

namespace framepipe::cli {

/// From now on, the first SIGINT, SIGTERM or SIGHUP stops the token, and a second ends the process.
/// Call before any thread starts.
std::stop_token watch_for_interrupts();

/// The first of those signals to have come, or 0 if none has.
int interrupting_signal();

}  // namespace framepipe::cli
