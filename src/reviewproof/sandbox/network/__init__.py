"""The proxy through which sandboxed programs reach the hosts that they may."""
