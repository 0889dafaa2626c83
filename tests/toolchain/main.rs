//! Puts what nvgen generates through real compilers. `scripts/test` installs them; a missing one fails the test.

mod tools;
