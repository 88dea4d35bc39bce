#include "core/address.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace framepipe::test {
namespace {

using Cases = std::vector<std::pair<const char*, const char*>>;

TEST(Address, IsShownWithoutItsSecrets) {
  for (const auto& [address, shown] :
       Cases{{"flights/a@b?c=d.mp4", "flights/a@b?c=d.mp4"},
             {"udp://@:5600?pkt_size=1316", "udp://@:5600?pkt_size=1316"},
             {"rtsp://admin:p@ss@camera:554/stream1", "rtsp://***@camera:554/stream1"},
             {"rtsp://admin:a/b?c@camera/main", "rtsp://***@camera/main"},
             {"rtsp://camera/user=admin_password=x.sdp", "rtsp://camera/***"},
             {"rtsps://[::1]:7441/5nPr7RCmueGTKMP7?enableSrtp", "rtsps://[::1]:7441/***?***"},
             {"rtmp://host/live/abcd", "rtmp://host/live/***"},
             {"RTMP://host/live/abcd", "RTMP://host/live/***"},
             {"rtsp://admin:12/a?b@camera/main", "rtsp://***@camera/main"},
             {"rtsp://camera/onlyLETTERSinTHISkey", "rtsp://camera/***"},
             {"rtmps://host/abcd", "rtmps://host/***"},
             {"rtmp://host/live/x playpath=abcd", "rtmp://host/live/*** playpath=***"},
             {"srt://host:9000?mode=caller&passphrase=a@b/c&streamid=#!::u=me",
              "srt://host:9000?mode=caller&passphrase=***&streamid=***"},
             {"https://host/DJI_20240101120000_0001_D.MP4?Signature=x",
              "https://host/DJI_20240101120000_0001_D.MP4?Signature=***"},
             {"udp://", "udp://"}}) {
    EXPECT_EQ(shown_name(address), shown);
    EXPECT_EQ(shown_name(shown), shown);
  }
}

TEST(Address, GivesAStemWithNoSecret) {
  for (const auto& [address, stem] : Cases{{"https://host/a/flight.mp4?key=x.y", "flight"},
                                           {"rtsp://me:secret@camera", "camera"},
                                           {"rtmp://host/live/key", "live"},
                                           {"udp://10.0.0.1:5600", "10.0.0.1_5600"},
                                           {"udp://@:5600", "udp_5600"},
                                           {"tcp://host:1/..", "host_1"}}) {
    EXPECT_EQ(address_stem(address), stem);
  }
}

TEST(Address, IsMaskedInsideAMessage) {
  EXPECT_EQ(
      without_address_secrets("--set path=rtmp://h/app/key: not 'srt://h:1?passphrase=x', ://"),
      "--set path=rtmp://h/app/***: not 'srt://h:1?passphrase=***', ://");
  remember_secrets("rtmp://host/app/wxyz");
  EXPECT_EQ(without_secrets("no stream wxyz, nor vwxyz"), "no stream ***, nor vwxyz");
}

}  // namespace
}  // namespace framepipe::test
