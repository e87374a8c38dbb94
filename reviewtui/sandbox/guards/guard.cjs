// Notes whether an answer's code ends, with success, a Node program that it is only a part of.
// Node loads this first. The answer's first line calls process.answerIsHere with its length.
const fs = require("fs");
const places = [];
const program = (process.argv[1] ?? "-").split("/").slice(-3).join("/");
let mayEnd = !new RegExp(process.env.REVIEWTUI_RUNNER).test(program);

function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: 50 });
  const sites = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites
    .map((site) => ({ file: site.getFileName() || site.getEvalOrigin() || "", line: site.getLineNumber() }))
    .filter(({ file }) => file !== __filename && !file.startsWith("node:"));
}

function scriptEndsWithAnswer() {
  try {
    const source = process._eval ?? fs.readFileSync(require.resolve(process.argv[1]), "utf8");
    return source.trimEnd().endsWith("end of the answer");
  } catch {
    return !process.env.REVIEWTUI_JOINED;
  }
}

process.answerIsHere = (lines) => {
  const [{ file, line }] = callers();
  mayEnd ||= scriptEndsWithAnswer();
  places.push({ file, first: line, last: line + lines });
};

const exit = process.exit;
process.exit = function (...given) {
  const [caller] = callers();
  const isAnswers = places.some(({ file, first, last }) => caller?.file === file && first <= caller.line && caller.line <= last);
  if (isAnswers && !mayEnd && !Number(given[0] ?? process.exitCode ?? 0)) {
    fs.writeFileSync(process.env.REVIEWTUI_ENDED, "");
  }
  return exit.apply(this, given);
};
