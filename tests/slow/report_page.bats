# SPDX-License-Identifier: GPL-2.0-or-later
# The page of `report --html`, as Chromium reads it.
bats_require_minimum_version 1.5.0
load ../assertions
load ../cli/reports

# Prints the document after loading. No host name resolves.
browse() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update
        '--host-resolver-rules=MAP * ~NOTFOUND' "--user-data-dir=$(mktemp -d -p "$PWD")")
    # Chromium's own sandbox refuses root.
    if ((EUID == 0)); then options+=(--no-sandbox); fi
    timeout 120 chromium "${options[@]}" --dump-dom "file://$PWD/$1" 2>chromium.log
}

@test "Chromium finds every plot and row, and users' text as text" {
    cd "$BATS_TEST_TMPDIR"
    write_campaign r 2000
    # shellcheck disable=SC2016 # jq's variable
    write_report r/hostile.json 1 10 '.job_name = $text | .tags = {($text): $text} | .metrics = {($text): 1}'
    slurmgate report r --html page.html
    # The escaping must hold by itself.
    sed -i /Content-Security-Policy/d page.html
    browse page.html >dom.html

    assert_equal "$(grep -c '<title>Benchmark report</title>' dom.html)" 1
    assert_equal "$(grep -o '<figure>' dom.html | wc -l)" 17
    assert_equal "$(grep -c '<td>completed</td>' dom.html)" 1947
    # shellcheck disable=SC2016 # must stay as it is
    assert_contains "$(grep '<td>=cmd' dom.html)" '$(touch pwned) &lt;/title&gt;&lt;/svg&gt;&lt;script&gt;'
    # Some releases print an attribute's value unescaped.
    sed 's/="[^"]*"//g' dom.html >elements.html
    run -1 grep '<script' elements.html
}
