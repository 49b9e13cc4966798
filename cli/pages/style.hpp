// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace slurmgate::reporting {

// The lines' colours stay apart for the colour-blind; red is kept for failures.
constexpr const char* style_sheet = R"css(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2330; --faint: #5b6675;
  --rule: #e1e5ea; --bad: #b91c1c; --bad-wash: #fdf0f0; --good: #11703c; --link: #0b62a4 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1b212a; --ink: #e4e8ee; --faint: #9aa6b5; --rule: #303945;
    --bad: #ff8f8f; --bad-wash: #35222a; --good: #6fd69a; --link: #7cbdf2 } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 24px 28px 48px; max-width: 1500px; background: var(--page);
  color: var(--ink); font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px }
h2 { margin: 28px 0 10px; font-size: 17px }
h3 { margin: 20px 0 8px; font-size: 14px }
h3 { display: inline; margin-right: 8px; font-size: 14px; color: var(--ink) }
p { margin: 6px 0; color: var(--faint) }
a { color: var(--link) }
summary { margin: 10px 0; cursor: pointer; color: var(--link) }
small { margin-left: 8px; font-size: 13px; font-weight: 400; color: var(--faint) }
.bad { color: var(--bad) } .good { color: var(--good) } .faint { color: var(--faint) }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 14px 0 }
.tiles div, figure, .sheet { background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px }
.tiles div { min-width: 124px; padding: 8px 16px }
.tiles b { display: block; font-size: 22px }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr));
  gap: 12px }
.wide { grid-template-columns: repeat(auto-fill, minmax(min(520px, 100%), 1fr)) }
figure { margin: 0; padding: 12px 14px; break-inside: avoid; max-width: 600px }
figcaption { font-size: 12px; color: var(--faint) }
svg { display: block; width: 100% }
text { font-size: 12px; fill: var(--faint); text-anchor: middle }
.end { text-anchor: end } .start { text-anchor: start }
.value { fill: var(--ink); stroke: var(--card); stroke-width: 3; paint-order: stroke }
.grid { stroke: var(--rule) } .axis { stroke: var(--faint) }
.cross { stroke: var(--bad); stroke-width: 2 }
polyline { fill: none; stroke: currentColor; stroke-width: 1.7; stroke-linejoin: round }
circle, rect { fill: currentColor }
.c0, .p0 { color: #1f7fc4 } .c1, .p1 { color: #e69f00 } .c2, .p2 { color: #009e73 }
.c3, .p3 { color: #cc79a7 } .c4, .p4 { color: #7b61d1 } .c5 { color: #56b4e9 }
.c6 { color: #9a6a3a } .c7 { color: #8f9a1f } .ideal { color: var(--faint) }
.ideal polyline { stroke-dasharray: 6 4; stroke-width: 1.2 }
.dotted polyline { stroke-dasharray: 2 3 }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 6px 0 0; padding: 0;
  list-style: none; font-size: 12px }
.legend i { display: inline-block; width: 16px; margin-right: 5px; border-top: 3px solid;
  vertical-align: middle }
.legend .ideal { border-top: 2px dashed } .legend .dotted { border-top-style: dotted }
.legend .box { width: 10px; border-top-width: 10px }
.sheet { overflow: auto; max-height: 80vh }
table { width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: break-word;
  font-variant-numeric: tabular-nums }
th, td { padding: 5px 12px; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: var(--card); color: var(--faint); font-weight: 600 }
td { border-top: 1px solid var(--rule); max-width: 44em }
.n { text-align: right } td.n { white-space: nowrap }
td:first-child { min-width: 11.5em }
tr.bad { background: var(--bad-wash) }
@media print { .sheet { max-height: none } }
)css";

}  // namespace slurmgate::reporting
