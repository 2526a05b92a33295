"""The status page's one style sheet."""

STYLE = """
:root {
  color-scheme: light dark;
  --ink: #1c2128; --quiet: #59636e; --paper: #fff; --card: #f6f8fa; --rule: #d1d9e0;
  --first: #0072b2; --second: #c77700; --good: #1a7f37; --bad: #c21f2c; --shade: #c21f2c22;
}
@media (prefers-color-scheme: dark) {
  :root {
    --ink: #e6edf3; --quiet: #9aa4af; --paper: #0d1117; --card: #161b22; --rule: #353c45;
    --first: #56b4e9; --second: #e69f00; --good: #3fb950; --bad: #ff7b72; --shade: #ff7b7230;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0 auto; padding: 1rem 1rem 3rem; max-width: 76rem; color: var(--ink); background: var(--paper);
  font: 15px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums;
}
header { display: flex; flex-wrap: wrap; gap: 0 1rem; align-items: baseline; }
header p { margin: 0 0 0 auto; }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 1.8rem 0 .5rem; font-size: 1.1rem; }
p { margin: .5rem 0; }
bdi { overflow-wrap: anywhere; white-space: pre-wrap; }
.quiet, dt, thead, .x, .y { color: var(--quiet); font-size: .85rem; }
.good { color: var(--good); }
.bad { color: var(--bad); }

.alarms { margin: 1rem 0; padding: 0; list-style: none; }
.alarms li { margin: .4rem 0; padding: .5rem .8rem; border-left: 4px solid var(--bad); background: var(--shade); }
.alarms p { margin: .1rem 0 0; }

dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.6rem, 1fr)); gap: .5rem; margin: 1rem 0; }
dl div, figure { padding: .5rem .7rem; border-radius: 6px; background: var(--card); }
dl div { display: grid; align-content: space-between; }
dd { margin: 0; font-size: 1.15rem; overflow-wrap: anywhere; }

.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); gap: .5rem; }
figure { display: grid; grid-template: 1fr 7rem auto / auto 1fr; gap: .2rem .4rem; margin: 0; }
figcaption { grid-column: span 2; }
figure svg { width: 100%; height: 100%; overflow: visible; border: solid var(--rule); border-width: 0 0 1px 1px; }
.x, .y { display: flex; justify-content: space-between; }
.x { grid-column: 2; }
.y { flex-direction: column; min-width: 2.8rem; text-align: right; }
path {
  fill: none; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; vector-effect: non-scaling-stroke;
}
.first { stroke: var(--first); --line: var(--first); }
.second { stroke: var(--second); --line: var(--second); }
path.second { stroke-width: 1.2; }
.long { stroke: var(--quiet); --line: var(--quiet); }
.shade { fill: var(--shade); }
.key { margin-left: .3rem; font-size: .85rem; white-space: nowrap; }
.key::before {
  content: ""; display: inline-block; width: .8rem; margin: 0 .3rem .25rem 0; border-top: 3px solid var(--line);
}
.ranges { width: 100px; height: 16px; vertical-align: middle; }
.ranges path { stroke-width: 5; }

.scroll { overflow-x: auto; }
table { border-collapse: collapse; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--rule); font-weight: normal; text-align: right; }
td { white-space: nowrap; }
th:first-child { min-width: 8rem; max-width: 22rem; padding-left: 0; text-align: left; }
.fields { width: 100%; }
.ended td, .ended th { text-align: left; }
"""
