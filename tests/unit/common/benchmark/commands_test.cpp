// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/commands.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace slurmgate::benchmark {
namespace {

TEST(RecordedCommand, HidesWhatLooksLikeASecret) {
    const std::vector<Arguments> commands{
        {"train", "--api-key=hunter22"},
        {"train", "--password=a hunter22"},
        {"train", "--hf-token", "hunter22", "data"},
        {"env", "WANDB_API_KEY=hunter22", "train"},
        {"train", "--secretKey=hunter22", "--privateKey", "hunter22"},
        {"train", "--config", R"({"db":{"password":"hunter22"}, "token": "hunter22"})"},
        {"curl", "-H", "X-Api-Key:hunter22", "-H", "Authorization:Bearer hunter22"},
        {"curl", "--user", "ana:hunter22"},
        {"sh", "-c", R"(true; true --token="a hunter22")"},
        {"train", "db.password=hunter22"},
        {"git", "clone", "https://ana:hunter22@forge.invalid/x"},
        {"curl", "-H", "Authorization: Bearer hunter22"},
        {"curl", "https://forge.invalid/x?a=1&access_token=hunter22"},
        {"sh", "-c", "cd x; SECRET='a hunter22' ./run --token hunter22 >log"},
        {"curl", "https://blob.invalid/x?sv=1&sig=hunter22"},
        {"sh", "-c", "curl 'https://blob.invalid/x?sig=hunter22&sv=1' >x"},
        {"git", "clone", "--url=https://ana:a/b?c,hunter22@forge.invalid/x"},
        {"git", "clone", "https://hunter22@forge.invalid/x"},
        {"scp", "ana:hunter22@host:x", "."},
        {"train", "--pwd=hunter22", "--db-pwd", "/hunter22"},
        {"train", "--password", "-hunter22"},
        {"sshpass", "-p", "hunter22", "ssh", "host"},
        {"sh", "-c", "/usr/bin/mysql -u ana -phunter22 results"},
        {"apptainer", "registry", "login", "-u", "ana", "-p", "hunter22"},
        {"redis-cli", "-a", "hunter22"},
        {"sh", "-c", "git clone https://forge.invalid/x&&TOKEN=hunter22 run"},
        {"train", "--env=URL=https://forge.invalid/x,TOKEN=hunter22"},
        {"train", "jdbc:sqlserver://db.invalid:1433;user=a;password=hunter22"},
        {"train", "https://a.invalid/x,https://ana:hunter22@b.invalid/y"},
        {"train", "AUTH=password", "--auth-type=password", "--password", "hunter22"},
        {"curl", "--auth", "-u", "ana:hunter22"},
        {"train", "--auth", "-token", "hunter22"},
        {"sh", "-c", "mysql -p'a hunter22' results"},
        {"mysql", "-pa hunter22"},
        {"sh", "-c", R"(curl -H "Authorization: Bearer hunter22" -u "ana:hunter22" x)"},
        {"sh", "-c", "train --token \\\n  hunter22 -n 4"},
        {"train", "-c", "password = 'a hunter22'"},
        {"python", "-c", "os.environ['API_KEY'] = 'hunter22'"},
        {"aws", "configure", "set", "aws_secret_access_key", "a/hunter22"},
        {"curl", "-sSu", "ana:hunter22", "-uana:hunter22"},
        {"curl", "https://hooks.invalid/services/T0/hunter22Hunter33Hunter44"},
        {"train", "glpat-hunter22hunter22"},
        {"train", "hunter22hunter22hunter22hunter22"},
    };
    for (const auto& command : commands) {
        const std::string line = recorded_command(command, Secrets().add_those_of(command));
        EXPECT_EQ(line.find("hunter22"), line.npos) << line;
        EXPECT_TRUE(line.starts_with(command[0] + " ")) << line;
    }
}

TEST(RecordedCommand, HidesTheValuesOfSecretVariables) {
    setenv("DB_PASSWORD", "hunter22", 1);
    const Secrets secrets =
        Secrets().add_those_of({"srun", "--export=HF_TOKEN=hunter33,ALL,CASE=largest"});
    unsetenv("DB_PASSWORD");
    EXPECT_EQ(recorded_command({"train", "hunter22", "hunter33", "largest"}, secrets),
              "train '***' '***' largest");
}

TEST(RecordedCommand, KeepsAnOrdinaryCommand) {
    EXPECT_EQ(recorded_command(
                  {"./solver", "--tokens=4096", "--passes", "3", "-in", "/scratch/a@b/in.lj"}, {}),
              "./solver --tokens=4096 --passes 3 -in /scratch/a@b/in.lj");
    EXPECT_EQ(recorded_command({"sh", "-c", "a=1; ./run  $a >log"}, {}),
              "sh -c 'a=1; ./run  $a >log'");
    for (const std::string line :
         {"env PWD=/work apptainer exec docker://forge.invalid:5000/a@sha256:ab",
          "key_gen 4 --key-size 16 --key-distribution=zipfian --no-auth in.dat --use-key -n 4",
          "solver --sig=0.5 -p 4 --auth --verbose", "rsync ana@host:/a https://host/a@b"})
        EXPECT_EQ(recorded_command(split(line, " "), {}), line);
    EXPECT_EQ(recorded_command({"sh", "-c", "mysql db <x; mkdir -p out"}, {}),
              "sh -c 'mysql db <x; mkdir -p out'");
    EXPECT_EQ(recorded_command({"sh", "-c", "a 'b' *\nc"}, {}), R"(sh -c $'a \047b\047 *\nc')");
    EXPECT_EQ(recorded_command(split("sshpass -p x ssh -p 22 host", " "), {}),
              "sshpass -p '***' ssh -p 22 host");
}

TEST(Secrets, ALongWordDoesNotExhaustTheStack) {
    std::string word;
    while (word.size() < 100'000) word += "a:b=";
    EXPECT_EQ(Secrets().hidden_in({word}).front(), word.substr(0, 2000));
}

TEST(ContainerImages, OnlyAnImageThatIsRunIsReplaced) {
    const auto replaced = [](const std::string& line) {
        Arguments words = split(line, " ");
        for (auto& word : words) word = replace_all(word, "~", " ");
        return join(
            with_container_images(words, [](const std::string& path) { return "<" + path + ">"; }),
            " ");
    };
    EXPECT_EQ(
        replaced("srun --container-image=./a.sqsh --container-save=/b.sqsh cp /c.sqsh /d.sqsh"),
        "srun --container-image=<./a.sqsh> --container-save=/b.sqsh cp /c.sqsh /d.sqsh");
    EXPECT_EQ(replaced("srun --container-image /a.sqsh true"),
              "srun --container-image </a.sqsh> true");
    EXPECT_EQ(replaced("srun apptainer -s exec --nv -o o.sqsh a.sif ls b.sif"),
              "srun apptainer -s exec --nv -o o.sqsh <a.sif> ls b.sif");
    EXPECT_EQ(replaced("srun sh -c cd~x;~singularity~run~/a.sif~1"),
              "srun sh -c cd x; singularity run </a.sif> 1");
    for (const std::string line :
         {"srun apptainer build a.sif a.def", "srun apptainer exec --writable a.sif ls",
          "srun apptainer exec tree cp x a.sif", "srun --chdir=x apptainer run a.sif",
          "srun --container-image=ubuntu true"})
        EXPECT_EQ(replaced(line), line);
}

TEST(RecordedCommand, IsCutShort) {
    const std::string line = recorded_command(Arguments(100'000, "word"), {});
    EXPECT_EQ(line.size(), 1003U);
    EXPECT_TRUE(line.ends_with("..."));
}

}  // namespace
}  // namespace slurmgate::benchmark
