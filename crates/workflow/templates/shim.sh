#!/bin/sh
# Written by `lanecount wrap`. Its settings hash to @KEY@.
exec @COMMAND@ "$@"
