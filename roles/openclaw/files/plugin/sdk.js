// Later releases replace calls of OpenClaw's SDK with ones that end in Async, and take the same arguments.
export async function eitherForm(owner, name, ...given) {
  return (owner[`${name}Async`] ?? owner[name]).apply(owner, given);
}
