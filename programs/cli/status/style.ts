import { Markup } from "./html.ts";

// Trouble differs in shape as well as in colour: a square is fine, a ring needs a look, a diamond lacks a plugin.
export const STYLE = new Markup(`<style>
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #111418); --card: light-dark(#fff, #1a1e24); --line: light-dark(#dfe3e8, #2e353e);
  --ink: light-dark(#1b2330, #e4e8ee); --faint: light-dark(#5d6878, #98a3b3);
}
.good { --tone: light-dark(#1d8a5b, #45b985) } .warn { --tone: light-dark(#b36b00, #e6a63c) }
.bad { --tone: light-dark(#cf2e3a, #ff6b73) } .down { --tone: light-dark(#9aa4b1, #5d6878) }
.free { --tone: light-dark(#2563c9, #6ea4ff) }
.good, .warn, .bad, .down, .free { --wash: color-mix(in srgb, var(--tone) 11%, var(--card)) }
* { box-sizing: border-box; margin: 0 }
body {
  max-width: 1320px; margin: auto; padding: 28px; display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px;
  font: 14px/1.45 Inter, system-ui, sans-serif; color: var(--ink); background: var(--page); overflow-wrap: anywhere;
  font-variant-ligatures: none;
}
header { display: flex; flex-wrap: wrap; align-items: end; justify-content: space-between; gap: 4px 24px }
section > header { margin: 10px 0 }
h1 { font-size: 26px; line-height: 1.2 } h2 { font-size: 17px } h3 { font-size: 14px }
h1 small { display: block; font-size: 13px }
small, header p, label, h4, .note, .meter p { color: var(--faint); font-weight: 400; font-size: 13px }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px 14px }
.verdict { padding: 12px 16px; border-radius: 8px; font-size: 17px; font-weight: 600 }
.verdict, .tile { background: var(--wash); border-left: 4px solid var(--tone) }
.findings { list-style: none; padding: 0; display: grid; gap: 10px }
.findings li { border-left: 3px solid var(--tone); padding-left: 12px } .findings small { display: block }
summary { color: var(--faint); font-size: 13px; cursor: pointer; white-space: nowrap }
.card > details > * { margin-top: 10px }
.names code { white-space: normal; font-size: 12.5px } .names details:not([open]) { display: inline-block }
.meters { display: grid; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); gap: 12px }
.meters:empty { display: none }
.meter b { display: block; font-size: 22px; color: var(--ink) }
.bar { display: flex; gap: 2px; height: 6px; margin-top: 8px }
.bar i { background: var(--tone); border-radius: 3px; min-width: 4px }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px } .legend .square { margin-right: 6px }
.map { display: flex; flex-wrap: wrap; gap: 12px }
.pool { flex: auto } .pool.wide { flex-basis: 100% } .pool h3 small { margin-left: 6px }
.racks { display: flex; flex-wrap: wrap; gap: 8px 12px; margin-top: 6px }
.wide .rack { flex: 1 1 140px }
.nodes { display: flex; flex-wrap: wrap; gap: 2px; margin-top: 3px } .nodes:has(.tile) { display: grid; gap: 6px }
.tile { padding: 6px 10px; min-width: 108px; min-height: 50px; border-radius: 5px; color: inherit; text-decoration: none }
.tile small { display: block; font-size: 12px }
.square { display: inline-block; width: 9px; height: 9px; border-radius: 2px; background: var(--tone) }
.square.good { opacity: .55 } .square.down { background: var(--ink) } .square.bad { rotate: 45deg; border-radius: 0 }
.square.warn { background: none; border: 2.5px solid var(--tone); border-radius: 50% }
a:hover, a:focus-visible { outline: 2px solid var(--ink) }
.scroll { padding: 0; overflow-x: auto } td:has(.free, .used) { min-width: 260px }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal }
th, td { padding: 7px 10px; text-align: left; vertical-align: baseline }
thead th { color: var(--faint); font-size: 12px } tbody th { white-space: nowrap }
tbody tr { border-top: 1px solid var(--line) } tr.bad { background: var(--wash) }
tr:target { outline: 2px solid var(--ink); outline-offset: -2px; scroll-margin-top: 40vh }
#nodes:has(:checked) tr.good:not(:target) { display: none }
th small { display: block } td summary { color: var(--tone); font-weight: 600 } td b code { font-weight: 700 }
.state { color: var(--tone); font-weight: 600 }
code {
  display: inline-block; margin: 1px 4px 1px 0; padding: 1px 5px; border-radius: 4px; white-space: nowrap;
  font: 11.5px/1.5 ui-monospace, monospace; background: color-mix(in srgb, var(--ink) 7%, transparent);
}
code.free { color: var(--tone); background: var(--wash); font-weight: 600 } code.used { color: var(--faint) }
.note { margin-top: 8px }
@media (width < 600px) { body { padding: 12px } .verdict { font-size: 15px } .meters { grid-template-columns: 1fr 1fr } }
</style>`);
