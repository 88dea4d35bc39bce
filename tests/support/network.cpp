#include "tests/support/network.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "core/stopwatch.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

template <typename Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool lists(const char* table, const std::string& text) {
  std::ifstream file(table);
  for (std::string line; std::getline(file, line);)
    if (line.find(text) != std::string::npos) return true;
  return false;
}

}  // namespace

void wait_until(std::string_view what, const std::function<bool()>& is_true) {
  constexpr double kPatienceSeconds = 90;
  for (const Stopwatch clock; !is_true();) {
    if (clock.seconds() > kPatienceSeconds)
      throw std::runtime_error(fmt::format("gave up waiting for {}", what));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Socket::Socket(int number) : file_(checked(number, "socket")) {}

Socket Socket::bound(int type) {
  Socket made(::socket(AF_INET, type | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(0);
  checked(::bind(made.file_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "bind");
  return made;
}

Socket Socket::tcp() { return bound(SOCK_STREAM); }
Socket Socket::udp() { return bound(SOCK_DGRAM); }

int Socket::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(file_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

void Socket::listen() const { checked(::listen(file_.get(), 4), "listen"); }

bool Socket::has_caller() const {
  pollfd wanted{.fd = file_.get(), .events = POLLIN};
  return ::poll(&wanted, 1, 0) > 0;
}

Socket Socket::accept() const {
  wait_until("a caller", [this] { return has_caller(); });
  return Socket(::accept4(file_.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

void Socket::connect(int port) const {
  const sockaddr_in address = loopback(port);
  checked(::connect(file_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "connect");
}

void Socket::send(std::string_view bytes) const {
  while (!bytes.empty())
    bytes.remove_prefix(
        checked(::send(file_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), "send"));
}

std::string Socket::receive() const {
  std::string bytes;
  std::string part(1 << 16, '\0');
  for (ssize_t count = 0;
       (count = ::recv(file_.get(), part.data(), part.size(), MSG_DONTWAIT)) > 0;)
    bytes.append(part, 0, count);
  return bytes;
}

void wait_for_port(int port) {
  // A socket with no peer is a listener, or one for datagrams.
  const std::string entry = fmt::format(":{:04X} 00000000:0000", port);
  wait_until("a port to open", [&] {
    return lists("/proc/net/udp", entry) || lists("/proc/net/tcp", entry + " 0A");
  });
}

bool has_protocol(const std::string& name) {
  return ffmpeg({"-protocols"}).find(" " + name + "\n") != std::string::npos;
}

}  // namespace framepipe::test
