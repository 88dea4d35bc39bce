#include "cli/interrupts.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "core/stopwatch.h"
#include "pipeline/command/results.h"

namespace framepipe::cli {
namespace {

std::atomic<int> first_signal = 0;

int wait_for_signal(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  return signal;
}

void handle_interrupts(const sigset_t& signals, const std::stop_source& stop) {
  first_signal = wait_for_signal(signals);
  const Stopwatch since_first;
  std::stop_source(stop).request_stop();

  // `timeout` and a hang-up signal both the process and its group, so one request comes twice.
  constexpr double kEchoSeconds = 0.02;
  while (true) {
    const int signal = wait_for_signal(signals);
    if (signal != first_signal || since_first.seconds() > kEchoSeconds) {
      _exit(pipeline::signal_exit_status(signal));
    }
  }
}

}  // namespace

std::stop_token watch_for_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction on_hang_up {};
  sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // as under nohup
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source stop;
  std::thread(handle_interrupts, signals, stop).detach();
  return stop.get_token();
}

int interrupting_signal() { return first_signal; }

}  // namespace framepipe::cli
