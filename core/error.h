#pragma once

#include <stdexcept>

namespace framepipe {

/// The work failed. The message is for the user, and names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command line or the config is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// An allocation went past the memory cap, or past what the machine has.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace framepipe
