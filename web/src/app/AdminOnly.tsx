import { Navigate, Outlet } from "react-router";
import { useIsAdmin } from "../auth/session";

export function AdminOnly({ otherwise }: { otherwise: string }) {
  return useIsAdmin() ? <Outlet /> : <Navigate to={otherwise} replace />;
}
