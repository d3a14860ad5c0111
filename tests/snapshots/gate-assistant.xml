<?xml version='1.0' encoding='us-ascii'?>
<testsuites>
  <testsuite name="promptlab" tests="3" failures="2" errors="0">
    <testcase classname="promptlab.v8" name="verdict">
      <failure message="The verdict is block.">BLOCK: v8 should not replace v7. Overall there is no clear change (+6.7 points).

block  2 protected cases broke: OA-010, OA-011.
warn   4 cases broke, where noise alone would break about 0.75: OA-010, OA-011, OA-045, OA-062.

Pass rate  79.7% &#8594; 86.4% (95% interval 79.1&#8211;91.4%, on 120 cases)
Change     +6.7 points (95% interval &#8722;0.2 to +13.4; p = 0.0577)
Fixed      9
Broke      4
Unstable   14
Unchanged  93

The overall change is not clearly different from none; these cases could miss a true change of up to 9.6
points. Policy: default rules (no policy file). The intervals allow for your cases being a sample of real
traffic.</failure>
    </testcase>
    <testcase classname="promptlab.v8" name="protected_broke 1">
      <failure message="2 protected cases broke: OA-010, OA-011.">2 protected cases broke: OA-010, OA-011.
OA-010
OA-011</failure>
    </testcase>
    <testcase classname="promptlab.v8" name="broke 2">
      <system-out>4 cases broke, where noise alone would break about 0.75: OA-010, OA-011, OA-045, OA-062.
OA-010
OA-011
OA-045
OA-062</system-out>
    </testcase>
  </testsuite>
</testsuites>
