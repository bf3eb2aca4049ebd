// For pages that keep up with a run.

export const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));

export async function part(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}
