#pragma once

#include <stop_token>

namespace framepipe::cli {

/// From now on, the first SIGINT, SIGTERM or SIGHUP stops the token, and a second ends the process.
/// Call before any thread starts.
std::stop_token watch_for_interrupts();

/// The exit status for the first of those signals: 128 plus its number.
int interrupted_status();

}  // namespace framepipe::cli
