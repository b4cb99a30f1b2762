# Lets toerail make the user namespace of its boundary, where AppArmor restricts those.
# A command inside inherits this profile, but the boundary's seccomp filter refuses it a user namespace.
abi <abi/4.0>,

profile toerail "/usr/bin/toerail" flags=(unconfined) {
  userns,
}
