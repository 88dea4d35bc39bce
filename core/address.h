#pragma once

// Network addresses. One may hold a password or a stream key, so only FFmpeg gets it whole.

#include <string>
#include <string_view>

namespace framepipe {

/// What comes before the `://`; empty if `text` is not an address.
std::string_view address_scheme(std::string_view text);

/// `name` with `***` for each part that is or may be a secret, if it is an address: the user and
/// password, RTMP's stream key, parts of the path that look like keys, and most options' values.
std::string shown_name(std::string_view name);

/// A name for the files that are made of an address: the stem of its path, or else its host and
/// port. It holds no secret.
std::string address_stem(std::string_view address);

/// Has `without_secrets` look for the secrets of `address` outside it too, as a server may quote
/// them. Thread-safe.
void remember_secrets(std::string_view address);

/// `text`, with each address in it as `shown_name` gives it.
std::string without_address_secrets(std::string_view text);

/// The same, and with no remembered secret either. It is for text that comes from outside.
std::string without_secrets(std::string_view text);

}  // namespace framepipe
