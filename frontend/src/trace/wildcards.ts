/** Whether a value fits a pattern that was split at each `*`. */
export function matchesPieces(pieces: readonly string[], value: string): boolean {
  if (pieces.length === 1) return value === pieces[0];
  if (!value.startsWith(pieces[0])) return false;
  let position = pieces[0].length;
  for (const piece of pieces.slice(1, -1)) {
    position = value.indexOf(piece, position);
    if (position < 0) return false;
    position += piece.length;
  }
  return value.slice(position).endsWith(pieces[pieces.length - 1]);
}
