#pragma once

#include "kernels/clahe/clahe.h"
#include "kernels/equalize/equalize.h"
#include "tests/reference/image.h"

// These take only the parameters from a spec, and none of the arithmetic that the kernels share.
namespace framepipe::reference {

/// One row, with an entry for each code value.
Image equalize_table(const kernels::EqualizeSpec& spec, const Image& luma);
Image equalize(const kernels::EqualizeSpec& spec, const Image& luma);

/// A row for each tile.
Image clahe_tables(const kernels::ClaheSpec& spec, const Image& luma);

/// Not rounded.
Image clahe(const kernels::ClaheSpec& spec, const Image& luma);

}  // namespace framepipe::reference
