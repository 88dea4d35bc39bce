#pragma once

#include <stdexcept>

#include "framepipe/export.h"

namespace framepipe {

/// The work failed. The message is for the user, and names the cause.
class FRAMEPIPE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command line or the config is wrong.
class FRAMEPIPE_API UsageError : public Error {
 public:
  using Error::Error;
};

/// An allocation went past the memory cap, or past what the machine has.
class FRAMEPIPE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace framepipe
