#include "encode/h26x/group_coder.h"

#include "encode/h26x/h264/coder.h"
#include "encode/h26x/h264/headers.h"
#include "encode/h26x/hevc/coder.h"
#include "encode/h26x/hevc/headers.h"

namespace framepipe::encode::h26x {

std::unique_ptr<GroupCoder> make_group_coder(const Settings& settings, Device& device) {
  return settings.standard == Standard::kHevc ? hevc::make_coder(settings, device)
                                              : h264::make_coder(settings, device);
}

std::vector<std::uint8_t> parameter_sets_of(const Settings& settings) {
  return settings.standard == Standard::kHevc ? hevc::parameter_sets(settings)
                                              : h264::parameter_sets(settings);
}

}  // namespace framepipe::encode::h26x
