#include "core/address.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "core/text.h"

namespace framepipe {
namespace {

constexpr std::string_view kSchemeEnd = "://";
constexpr std::string_view kMask = "***";
constexpr std::size_t kNowhere = std::string_view::npos;

bool is_ascii_word(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Any other option is hidden, since a server can give a token any name.
bool is_harmless_option(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"buffer_size", "connect", "fifo_size", "latency", "listen", "localaddr", "localport", "mode",
       "overrun_nonfatal", "pbkeylen", "pkt_size", "reuse", "sources", "tcp_nodelay", "timeout",
       "ttl"});
  return std::find(kNames.begin(), kNames.end(), name) != kNames.end();
}

/// Some cameras take a password in the path, and some servers a long random name.
bool looks_like_key(std::string_view segment) {
  constexpr std::size_t kShortestKey = 16;
  if (segment.find_first_of("=&;") != kNowhere) return true;
  return segment.find('.') == kNowhere &&
         static_cast<std::size_t>(std::ranges::count_if(segment, is_ascii_word)) >= kShortestKey;
}

bool is_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  return colon == kNowhere || text.ends_with(']') || text::is_digits(text.substr(colon + 1));
}

/// An address, taken apart, with its secrets masked.
struct MaskedAddress {
  std::string_view scheme;
  std::string_view user;  ///< with its `@`
  std::string_view host;  ///< with its port
  std::vector<std::string_view> path;
  std::string options;  ///< with their `?`
  std::vector<std::string_view> secrets;

  explicit MaskedAddress(std::string_view address) : scheme(address_scheme(address)) {
    std::string_view rest = address.substr(scheme.size() + kSchemeEnd.size());
    take_user(rest);
    const std::size_t path_end = std::min(rest.find_first_of("?# "), rest.size());
    path = text::split(rest.substr(0, path_end), '/');
    host = path.front();
    path.erase(path.begin());
    // RTMP's path is an application and then a key, or a key alone.
    const bool is_rtmp = text::lower_case(scheme).starts_with("rtmp");
    const std::size_t first_key = !is_rtmp ? path.size() : path.size() > 1;
    for (std::size_t i = 0; i < path.size(); ++i)
      if (i >= first_key || looks_like_key(path[i])) path[i] = mask(path[i]);
    if (path_end < rest.size()) take_options(rest[path_end], rest.substr(path_end + 1));
  }

  std::string_view mask(std::string_view secret) {
    if (secret.empty() || secret == kMask) return secret;
    secrets.push_back(secret);
    return kMask;
  }

  void take_user(std::string_view& rest) {
    // A password may have been typed with a `/` or a `?` in it, which an option's `@` must not be
    // taken for.
    const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
    const std::size_t first_value = rest.find('=', rest.find('?'));
    const bool is_well_formed = is_host_and_port(authority.substr(authority.rfind('@') + 1));
    const std::size_t at = rest.substr(0, is_well_formed ? first_value : kNowhere).rfind('@');
    if (at == kNowhere) return;
    const std::string_view login = rest.substr(0, at);
    mask(login.substr(login.find(':') + 1));
    user = login.empty() ? "@" : "***@";
    rest.remove_prefix(at + 1);
  }

  void take_options(char separator, std::string_view list) {
    for (const std::string_view option : text::split(list, '&')) {
      const std::size_t equals = option.find('=');
      const std::string_view name = option.substr(0, equals);
      options += std::exchange(separator, '&');
      if (is_harmless_option(name)) {
        options += option;
      } else if (equals == kNowhere || looks_like_key(name)) {
        options += mask(option);
      } else {
        options.append(name).append("=").append(mask(option.substr(equals + 1)));
      }
    }
  }
};

struct KnownSecrets {
  std::mutex mutex;
  std::set<std::string> texts;
};

/// Never destroyed: a program may exit while a run's threads still log.
KnownSecrets& known_secrets() {
  static KnownSecrets& secrets = *new KnownSecrets;
  return secrets;
}

/// Only where it is a whole word, or a short key would spoil every message.
void mask_word(std::string& text, const std::string& word) {
  for (std::size_t at = text.find(word); at != kNowhere; at = text.find(word, at + 1)) {
    const bool is_inside =
        (at > 0 && is_ascii_word(text[at - 1])) || is_ascii_word(text[at + word.size()]);
    if (!is_inside) text.replace(at, word.size(), kMask);
  }
}

}  // namespace

std::string_view address_scheme(std::string_view text) {
  const std::size_t end = text.find(kSchemeEnd);
  const std::string_view scheme = text.substr(0, end == kNowhere ? 0 : end);
  return std::all_of(scheme.begin(), scheme.end(), is_ascii_word) ? scheme : "";
}

std::string shown_name(std::string_view name) {
  if (address_scheme(name).empty()) return std::string(name);
  const MaskedAddress parts(name);
  std::string shown(parts.scheme);
  shown.append(kSchemeEnd).append(parts.user).append(parts.host);
  for (const std::string_view segment : parts.path) shown.append("/").append(segment);
  return shown + parts.options;
}

std::string address_stem(std::string_view address) {
  const MaskedAddress parts(address);
  const auto last = std::find_if(parts.path.rbegin(), parts.path.rend(), [](std::string_view part) {
    return !part.empty() && part != kMask && !part.starts_with('.');
  });
  if (last != parts.path.rend()) return std::filesystem::path(*last).stem();
  std::string stem(parts.host);
  std::erase_if(stem, [](char c) { return c == '[' || c == ']'; });
  std::replace(stem.begin(), stem.end(), ':', '_');
  return stem.empty() || stem.starts_with('_') ? std::string(parts.scheme) + stem : stem;
}

void remember_secrets(std::string_view address) {
  constexpr std::size_t kShortestSecret = 4;
  if (address_scheme(address).empty()) return;
  const MaskedAddress parts(address);
  const std::scoped_lock lock(known_secrets().mutex);
  for (const std::string_view secret : parts.secrets)
    if (secret.size() >= kShortestSecret) known_secrets().texts.emplace(secret);
}

std::string without_secrets(std::string_view text) {
  std::string safe = without_address_secrets(text);
  const std::scoped_lock lock(known_secrets().mutex);
  for (const std::string& secret : known_secrets().texts) mask_word(safe, secret);
  return safe;
}

std::string without_address_secrets(std::string_view text) {
  std::string safe;
  for (std::size_t mark = text.find(kSchemeEnd); mark != kNowhere; mark = text.find(kSchemeEnd)) {
    std::size_t start = mark;
    while (start > 0 && is_ascii_word(text[start - 1])) --start;
    std::size_t end = std::min(text.find_first_of(" \t\r\n", mark), text.size());
    // The sentence's own punctuation is not part of the address.
    end = text.find_last_not_of(":;,.'\")]}", end - 1) + 1;
    safe.append(text.substr(0, start)).append(shown_name(text.substr(start, end - start)));
    text.remove_prefix(end);
  }
  return safe.append(text);
}

}  // namespace framepipe
