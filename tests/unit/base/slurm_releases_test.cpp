#include <gmock/gmock.h>

#include "slurm/releases.h"

namespace stepcheck {
namespace {

TEST(SlurmReleases, EachSpellingOfTheTresListIsRead) {
    for (const char* const list : {"cpu=7,gres/gpu=2", "cpu:7,gres/gpu:2", "gres/gpu:mi250=2,cpu=7"}) {
        EXPECT_EQ(tres_cpus({{"SLURM_TRES_PER_TASK", list}}), 7) << list;
        EXPECT_EQ(gpus_per_task({{"SLURM_TRES_PER_TASK", list}}), 2) << list;
    }
    EXPECT_EQ(with_tres_cpus("cpu:7,gres/gpu:2", 3), "cpu:3,gres/gpu:2");
}

TEST(SlurmReleases, OnlyALaterReleaseHandsDownTheJobsCpus) {
    EXPECT_THAT(confining_variables(variables_of_job("JobId=1 CPUs/Task=6 TresPerTask=gres:gpu:1\n")),
                testing::IsEmpty());
    EXPECT_THAT(confining_variables(variables_of_job("JobId=1 CPUs/Task=6 TresPerTask=cpu=6,gres/gpu=1\n")),
                testing::ElementsAre("SLURM_CPUS_PER_TASK", "SLURM_TRES_PER_TASK"));
    EXPECT_EQ(variables_of_job("CpusPerTres=gres/gpu:6 TresPerNode=gres/gpu:8"),
              (Environment{{"SLURM_CPUS_PER_GPU", "6"}}));
}

TEST(Versions, OneWithoutAPatchIsShownWithoutAndComparesAsZero) {
    EXPECT_EQ(to_string(*Version::parse("6.4")), "6.4");
    EXPECT_EQ(to_string(*Version::parse("6.4.0")), "6.4.0");
    EXPECT_EQ(*Version::parse("6.4"), *Version::parse("6.4.0"));
}

}  // namespace
}  // namespace stepcheck
