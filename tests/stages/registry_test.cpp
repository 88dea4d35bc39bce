#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "stages/stage.h"

namespace framepipe::test {
namespace {

using namespace stages;

TEST(Registry, DescribesEveryStageAndParameter) {
  for (const Stage& stage : all_stages()) {
    EXPECT_EQ(find_stage(stage.name), &stage);
    EXPECT_FALSE(stage.summary.empty()) << stage.name;
    std::set<std::string_view> names;
    for (const Parameter& parameter : stage.parameters) {
      SCOPED_TRACE(testing::Message() << stage.name << "." << parameter.name);
      EXPECT_TRUE(names.insert(parameter.name).second);
      EXPECT_FALSE(parameter.help.empty());
      if (const auto* number = std::get_if<double>(&parameter.default_value)) {
        EXPECT_EQ(std::clamp(*number, parameter.min, parameter.max), *number);
      }
    }
  }
  EXPECT_EQ(find_stage("gauss"), nullptr);
}

}  // namespace
}  // namespace framepipe::test
