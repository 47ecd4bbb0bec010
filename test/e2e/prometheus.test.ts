import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Provider } from "../../shared/adapters/providers/provider.ts";
import { findPrometheus, startPrometheus } from "../sandbox/prometheus.ts";
import { startWeb } from "../stand-ins/web.ts";
import { error, noData, open, value } from "../unit/providers/open.ts";

const ODD_NAME = `arn:prod "eu" it's \\ ü\n\`}`;
const METRICS = `requests{pod="web.v2-abc-1"} 7
requests{pod="webxv2-abc-1"} 100
clusters{name=${JSON.stringify(ODD_NAME)}} 3
`;

const program = await findPrometheus();

describe.skipIf(!program)("a real Prometheus", () => {
  const stops: (() => Promise<void>)[] = [];
  let provider: Provider;
  const read = (query: string, to = Date.now()) => provider.read(query, { from: to - 30_000, to });

  beforeAll(async () => {
    const target = await startWeb(() => ({ headers: { "content-type": "text/plain; version=0.0.4" }, body: METRICS }));
    stops.push(target.stop);
    const { url, stop } = await startPrometheus(program ?? "", [new URL(target.url).host]);
    stops.push(stop);
    provider = await open({ prometheus: { url } });
  });
  afterAll(() => Promise.all(stops.map((stop) => stop())));

  it.each([
    ["sum(requests)", value(107)],
    ["scalar(sum(requests)) / 2", value(53.5)],
    ["sum(misspelt)", noData("no series")],
    ["sum(misspelt) or vector(0)", value(0)],
    ["requests", noData("2 series")],
    ["vector(0) / 0", noData("NaN")],
    ["vector(1) / 0", noData("is Infinity")],
    ["-1 / 0", noData("-Infinity")],
    ["requests[5s]", error("matrix")],
    ['"text"', error("string")],
    ["sum(requests", error("parse error")],
  ])("reads %s", async (query, reading) => {
    expect(await read(query)).toEqual(reading);
  });

  it("evaluates at the end of the window", async () => {
    expect(await read("time()", 1_700_000_000_250)).toEqual(value(1_700_000_000.25));
  });

  it.each(['"', "'"])("matches an escaped name between %s", async (quote) => {
    expect(await read(`clusters{name=${quote}${provider.escape(ODD_NAME)}${quote}}`)).toEqual(value(3));
  });

  it("keeps the meaning of an escaped pattern and duration", async () => {
    const selector = `requests{pod=~"${provider.escape("web\\.v2-abc-.*")}"}[${provider.escape("30s")}]`;
    expect(await read(`sum(max_over_time(${selector}))`)).toEqual(value(7));
  });
});
