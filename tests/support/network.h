#pragma once

// Sockets for tests. All are on loopback, and are bound to ports that the system has chosen.

#include <functional>
#include <string>
#include <string_view>

#include "core/file.h"

namespace framepipe::test {

/// Polls until `is_true` is, for as long as the slowest machine could need. Throws if it never is.
void wait_until(std::string_view what, const std::function<bool()>& is_true);

class Socket {
 public:
  /// It has a port, but refuses callers until `listen`.
  static Socket tcp();
  static Socket udp();

  int port() const;
  std::string host() const { return "127.0.0.1:" + std::to_string(port()); }

  void listen() const;
  bool has_caller() const;
  Socket accept() const;

  /// Makes a UDP socket send to `port`.
  void connect(int port) const;

  void send(std::string_view bytes) const;

  /// What has come, which may be nothing.
  std::string receive() const;

  void close() { file_.close(); }

 private:
  explicit Socket(int number);
  static Socket bound(int type);

  Descriptor file_;
};

/// A port that was free a moment ago, for a program to bind.
inline int free_tcp_port() { return Socket::tcp().port(); }
inline int free_udp_port() { return Socket::udp().port(); }

/// Waits until a program takes datagrams, or callers, on `port`. It does not call.
void wait_for_port(int port);

/// Whether the `ffmpeg` on the path, and so presumably the library, has that protocol.
bool has_protocol(const std::string& name);

}  // namespace framepipe::test
