// Reads a list of simulations from standard input, and prints the evaluator's verdict on each.
const { runSimulation, runUnsafeSimulation } = require("@cloud-copilot/iam-simulate");

async function verdict(given) {
  const simulation = { serviceControlPolicies: [], resourceControlPolicies: [], ...given };
  // Only runSimulation reads a trust policy. But it refuses AddTags on a target group, which its data lacks.
  if (!simulation.resourcePolicy) {
    return runUnsafeSimulation(simulation, {});
  }
  const result = await runSimulation(simulation, {});
  if (result.errors) {
    throw new Error(JSON.stringify(result.errors));
  }
  return result.overallResult;
}

const simulations = JSON.parse(require("fs").readFileSync(0, "utf8"));
Promise.all(simulations.map(verdict)).then((verdicts) => console.log(JSON.stringify(verdicts)));
