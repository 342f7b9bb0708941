export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --text: #1b2230; --muted: #626c7e; --line: #e3e6ec;
  --good: #08704a; --bad: #c8372d; --load: #2f6fde;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1319; --card: #181e27; --text: #e6eaf1; --muted: #939db0; --line: #2a323f;
    --good: #3ecf8e; --bad: #ff7b6e; --load: #6ea2ff;
  }
}
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1080px; margin: 0 auto; padding: 36px 16px; }
h1 { margin: 2px 0 8px; font-size: 30px; line-height: 1.2; letter-spacing: -0.02em; }
h2 { margin: 0 0 4px; font-size: 15px; }
h2 span { margin-left: 6px; font-weight: 400; }
p, h2 span, thead { color: var(--muted); overflow-wrap: anywhere; }
.kicker { margin: 0; font-weight: 600; color: var(--good); }
.hint { margin: 16px 2px 8px; font-size: 13px; }
.card { margin: 12px 0; padding: 14px 18px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 7px 10px; text-align: right; }
th:first-child { text-align: left; }
thead { font-size: 11px; letter-spacing: 0.06em; }
.scroll tbody tr { border-top: 1px solid var(--line); }
tr:has(:checked) { background: color-mix(in srgb, var(--good) 9%, transparent); }
label { display: block; cursor: pointer; }
input { margin: 0 10px 0 0; accent-color: var(--good); }
.met { color: var(--good); font-weight: 600; }
.missed { color: var(--bad); font-weight: 600; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(220px, 1fr)); gap: 12px; margin: 20px 0 12px; }
.figures .card, .figures dd { margin: 0; }
.figures dt, .figures small { display: block; font-size: 13px; color: var(--muted); }
.figures b { font-size: 24px; font-weight: 650; letter-spacing: -0.01em; }
.notes { padding-left: 20px; color: var(--muted); font-size: 14px; }
svg text { fill: var(--muted); font-size: 11px; text-anchor: middle; }
.uplot { font-family: inherit; }
.u-legend { font-size: 13px; white-space: normal; }
.u-legend th, .u-legend td { padding: 2px 4px; font-weight: 400; }
.u-legend .u-value { min-width: 4.5em; text-align: left; font-weight: 600; }
.u-select { background: color-mix(in srgb, var(--muted) 20%, transparent); }
`;
