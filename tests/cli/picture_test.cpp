// What the presets make of hazy, clear and HDR footage.

#include <cmath>
#include <string>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

class PresetPictures : public Program {
 protected:
  /// A still view of grass and pale rock, with shadows. `filters` are FFmpeg's, and start from RGB.
  void make_view(const std::string& name, const std::string& filters, const Command& options = {}) {
    const auto noise = [](const std::string& side) {
      return "mod(abs(sin(floor(X/" + side + ")*12.99+floor(Y/" + side + ")*78.23))*437.58,1)";
    };
    const auto channel = [&](const std::string& grass) {
      return "'if(lt(" + noise("24") + ",0.35),235," + grass + ")*if(lt(" + noise("6") +
             ",0.12),0.12,0.65+0.35*" + noise("4") + ")'";
    };
    ffmpeg(Command{"-f", "lavfi", "-i",
                   "color=size=256x144,format=gbrp,geq=r=" + channel("107") +
                       ":g=" + channel("153") + ":b=" + channel("64") + "," + filters,
                   "-frames:v", "2", "-c:v", "ffv1"} +
           options + Command{folder / name});
  }

  /// In RGB, after `gain` on the first.
  double psnr(const std::string& name, const std::string& truth, double gain = 1) const {
    const Command as_rgb{"-frames:v", "1",    "-sws_flags", "accurate_rnd+full_chroma_int",
                         "-pix_fmt",  "rgb24"};
    const std::string got = raw_frames(name, as_rgb);
    const std::string expected = raw_frames(truth, as_rgb);
    EXPECT_EQ(got.size(), expected.size());
    double squares = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      squares += std::pow(
          gain * static_cast<unsigned char>(got[i]) - static_cast<unsigned char>(expected.at(i)),
          2);
    }
    return 10 * std::log10(255.0 * 255 * static_cast<double>(got.size()) / squares);
  }

  /// Tagged as BT.2020 with that transfer.
  void make_hdr(const std::string& name, const std::string& filters, const std::string& transfer) {
    make_view(
        name,
        filters +
            ",format=yuv420p10,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=" +
            transfer,
        {"-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"});
  }
};

TEST_F(PresetPictures, EnhanceClearsHazeAndKeepsClearFootage) {
  make_view("clear.mkv", "format=yuv420p");
  make_view("hazy.mkv", "lutrgb=r=0.6*val+78:g=0.6*val+82:b=0.6*val+88,format=yuv420p");
  succeed({"run", "enhance", "clear.mkv", "hazy.mkv", "-o", "{stem}.y4m"});
  EXPECT_LT(psnr("hazy.mkv", "clear.mkv"), 17);
  EXPECT_GE(psnr("hazy.y4m", "clear.mkv"), 22);
  EXPECT_GE(psnr("clear.y4m", "clear.mkv"), 22);
}

TEST_F(PresetPictures, TonemapUndoesFfmpegsWayToHdr) {
  if (ffmpeg({"-filters"}).find(" zscale ") == std::string::npos) GTEST_SKIP() << "no zscale";
  make_view("sdr.mkv", "zscale=m=709:r=tv,format=yuv420p10", {"-colorspace", "bt709"});
  for (const std::string transfer : {"arib-std-b67", "smpte2084"}) {
    make_hdr(transfer + ".mkv",
             "zscale=pin=709:tin=709:p=2020:m=2020_ncl:r=tv:npl=203:t=" + transfer, transfer);
    succeed({"run", "tonemap", transfer + ".mkv", "-o", "back.mkv", "--set", "outputs.0.codec=ffv1",
             "--overwrite"});
    EXPECT_GE(psnr("back.mkv", "sdr.mkv", 1.16), 34) << transfer;
  }
}

TEST_F(PresetPictures, HdrIsToneMappedForAllButTheMaster) {
  make_hdr("a.mkv", "null", "arib-std-b67");
  const std::string tags = "stream=color_space,color_transfer,color_primaries";
  for (const std::string preset : {"share", "stills", "deliver"}) {
    EXPECT_THAT(succeed({"run", preset, "a.mkv", "--output-dir", preset}).err,
                Not(HasSubstr("tone-map")));
  }
  EXPECT_THAT(probe("share/a_share.mp4", tags), ElementsAre("bt709", "bt709", "bt709"));
  EXPECT_THAT(probe("deliver/a_proxy.mp4", tags), ElementsAre("bt709", "bt709", "bt709"));
  EXPECT_THAT(probe("deliver/a_master.mp4", tags),
              ElementsAre("bt2020nc", "arib-std-b67", "bt2020"));

  EXPECT_THAT(framepipe({"check", "deliver", "--set", "tonemap.white=300"}).err,
              HasSubstr("as in outputs.1.chain.1.KEY"));

  for (const char* output : {"flat.jpg", "flat.mp4"}) {
    EXPECT_THAT(
        succeed({"run", "format", "a.mkv", "--set", "format.pixel_format=yuv420p", "-o", output})
            .err,
        HasSubstr("add a `tonemap` stage"));
  }
}

}  // namespace
}  // namespace framepipe::test
