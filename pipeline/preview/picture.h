#pragma once

#include <filesystem>

#include "core/batch.h"
#include "encode/files/rules.h"

namespace framepipe::pipeline {

/// A picture is one upright frame of planar 8-bit RGB, in ordinary memory.
FrameFormat picture_format(int width, int height);
Batch make_picture(int width, int height, std::uint8_t gray);

/// The part of `picture` with these bounds, in the same memory.
Batch picture_area(const Batch& picture, int x, int y, int width, int height);

void fill_picture(const Batch& picture, std::uint8_t gray);
void paste_picture(const Batch& from, const Batch& onto, int x, int y);

/// In the type that the extension names.
void save_picture(const Batch& picture, const std::filesystem::path& path,
                  const encode::FileRules& rules = {});

}  // namespace framepipe::pipeline
