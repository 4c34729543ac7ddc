import { api, dataOf } from "../api/client";
import { useSession } from "../api/connection";
import { ActionButton } from "../ui/ActionButton";

async function signOut(): Promise<void> {
  await dataOf(api.DELETE("/api/v1/session"));
  location.reload();
}

export function SignOut() {
  if (!useSession()?.can_sign_out) return null;
  return (
    <ActionButton className="quiet" action={signOut}>
      Sign out
    </ActionButton>
  );
}
