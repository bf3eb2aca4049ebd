// For pages that keep up with a run.

export const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));

export async function part(path) {
  const response = await fetch(path);
  // The session has ended, and that is the sign-in page.
  if (response.redirected) location.reload();
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return response.text();
}
