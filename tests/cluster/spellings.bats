# SPDX-License-Identifier: GPL-2.0-or-later
# Odd spellings in #SBATCH lines, with sbatch as the judge.
load harness

setup_file() {
    echo 'version: 1' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana --nodes 1
}

@test "explain takes the lines that sbatch takes, and no others" {
    local line job taken=0 refused=0
    for line in --time={2-,2-0,1-2:,2:,1.0,0-,--,-} '-J my\ job' '-J "my\ job"' $'-J job \\' $'-J my\\\tjob'; do
        printf '#!/bin/sh\n#SBATCH -t 5 -J plain\n#SBATCH %s\ntrue\n' "$line" | as ana tee job.sh >/dev/null
        echo "#SBATCH $line"
        if job=$(submit ana --hold job.sh); then
            run -0 as ana slurmgate explain --json -- sbatch job.sh
            assert_field "$job" JobName "$(jq -r .job.job_name <<<"$output")"
            [[ $line != --time=2-* ]] || assert_field "$job" TimeLimit "$(jq '.job.time / 86400' <<<"$output")-00:00:00"
            taken=$((taken + 1))
        else
            run ! as ana slurmgate explain -- sbatch job.sh
            refused=$((refused + 1))
        fi
    done
    ((taken >= 4 && refused >= 4))
}
