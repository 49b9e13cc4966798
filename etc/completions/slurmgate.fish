# SPDX-License-Identifier: GPL-2.0-or-later
function __slurmgate_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] complete -- $words[2..] "$current" 2>/dev/null
end
complete -c slurmgate -a '(__slurmgate_candidates)'
