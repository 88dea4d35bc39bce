#pragma once

/// Marks what the shared library exports.
#define FRAMEPIPE_API __attribute__((visibility("default")))
