{%- macro rates(totals) -%}
line-rate="{{ self::rate(totals.lines) }}" branch-rate="{{ self::rate(totals.branches) }}" complexity="0"
{%- endmacro -%}
<?xml version="1.0" encoding="UTF-8"?>
{%- if let Some(label) = sampling_label %}
<!-- {{ label }} -->
{%- endif %}
<coverage {{ rates(totals) }} lines-covered="{{ totals.lines.covered }}" lines-valid="{{ totals.lines.total }}" branches-covered="{{ totals.branches.covered }}" branches-valid="{{ totals.branches.total }}" version="lanecount {{ env!("CARGO_PKG_VERSION") }}" timestamp="{{ timestamp }}">
  <sources>
    <source>{{ root }}</source>
  </sources>
  <packages>
  {%- for (folder, classes) in packages %}
    {%- let sum = self::package_totals(classes.iter()) %}
    <package name="{{ folder }}" {{ rates(sum) }}>
      <classes>
      {%- for class in classes %}
        <class name="{{ class.path }}" filename="{{ class.path }}" {{ rates(class.totals) }}>
          <methods/>
          <lines>
          {%- for line in class.coverage.lines %}
            {%- let arms = class.conditions(line.number) %}
            <line number="{{ line.number }}" hits="{{ self::hits(line.tally) }}"
            {%- if arms.total == 0 %} branch="false"
            {%- else %} branch="true" condition-coverage="{{ arms.covered * 100 / arms.total }}% ({{ arms.covered }}/{{ arms.total }})"
            {%- endif %}/>
          {%- endfor %}
          </lines>
        </class>
      {%- endfor %}
      </classes>
    </package>
  {%- endfor %}
  </packages>
</coverage>
