import { createLogUpdate } from "log-update";
import { type Paint, painter, type Stream, say } from "./terminal.ts";

export interface Progress {
  /** On a terminal the view is redrawn in place. Elsewhere the line is printed, once each time that it changes. */
  show(view: (paint: Paint) => readonly string[], line: string): void;
  note(text: string): void;
  close(): void;
}

export function openProgress(stream: Stream, env: NodeJS.ProcessEnv): Progress {
  return stream.isTTY && env.TERM !== "dumb" ? liveProgress(stream, painter(stream, env)) : plainProgress(stream);
}

function liveProgress(stream: Stream, paint: Paint): Progress {
  const update = createLogUpdate(stream, { showCursor: true });
  let frame: readonly string[] = [];
  return {
    show(view) {
      frame = view(paint);
      update(frame.join("\n"));
    },
    note: (text) => update([...frame, paint(text, "yellow")].join("\n")),
    close: () => update.done(),
  };
}

function plainProgress(stream: Stream): Progress {
  let last: string | undefined;
  const print = (line: string): void => {
    if (line !== last) say(stream, `${new Date().toISOString().slice(11, 19)} ${line}`);
    last = line;
  };
  return { show: (_view, line) => print(line), note: print, close: () => {} };
}
