#include <gtest/gtest.h>

#include <csignal>

int sign(int x);

TEST(Sign, Negative) { EXPECT_EQ(sign(-5), -1); }
TEST(Sign, DISABLED_Off) {}
TEST(Sign, Positive) { EXPECT_EQ(sign(5), 1); }
TEST(Sign, Skipped) { GTEST_SKIP(); }

struct Shared : testing::TestWithParam<int> {
  static void SetUpTestSuite() { sign(0); }
};
TEST_P(Shared, HasANameThatIsLongerThanAShortString) { EXPECT_EQ(sign(GetParam()), 1); }
INSTANTIATE_TEST_SUITE_P(Small, Shared, testing::Values(1, 2));

TEST(Fault, Traps) { EXPECT_EQ(sign(13), 1); }
TEST(Fault, IsKilled) { std::raise(SIGKILL); }
