#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <cstdio>
#include <memory>
#include <mutex>

#include "core/address.h"

namespace framepipe::log {
namespace {

static_assert(spdlog::level::err - spdlog::level::debug == static_cast<int>(Level::kError));

spdlog::level::level_enum to_spdlog(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

class LineSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  void set_writer(Writer writer) {
    const std::scoped_lock lock(mutex_);
    writer_.swap(writer);  // the old one ends outside the lock, as it may need one of its own
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto level = static_cast<Level>(message.level - spdlog::level::debug);
    const std::string_view text(message.payload.data(), message.payload.size());
    if (writer_) {
      writer_(level, text);
    } else {
      const std::string line = as_line(level, text);
      std::fwrite(line.data(), 1, line.size(), stderr);
    }
  }

  void flush_() override {}

  Writer writer_;
};

struct Logger {
  std::shared_ptr<LineSink> sink = std::make_shared<LineSink>();
  spdlog::logger logger{"framepipe", sink};
};

/// Never destroyed: a program may exit while a run's threads still log.
Logger& instance() {
  static Logger& logger = *new Logger;
  return logger;
}

}  // namespace

void set_level(Level level) { instance().logger.set_level(to_spdlog(level)); }

bool enabled(Level level) { return instance().logger.should_log(to_spdlog(level)); }

std::string as_line(Level level, std::string_view message) {
  const char* prefix = level == Level::kError     ? "error: "
                       : level == Level::kWarning ? "warning: "
                                                  : "";
  return fmt::format("{}{}\n", prefix, message);
}

void set_writer(Writer writer) { instance().sink->set_writer(std::move(writer)); }

void write(Level level, std::string_view message) {
  instance().logger.log(to_spdlog(level), without_address_secrets(message));
}

}  // namespace framepipe::log
