<?xml version="1.0" encoding="UTF-8"?>
<!-- Counts primes on one node (tag single-node), or on 1, 2 and 4 (tag strong-scaling). -->
<jube>
  <benchmark name="primes" outpath="runs">
    <parameterset name="size">
      <parameter name="limit" type="int">1000000</parameter>
      <parameter name="nodes" type="int" tag="!strong-scaling">1</parameter>
      <parameter name="nodes" type="int" tag="strong-scaling">1,2,4</parameter>
    </parameterset>

    <fileset name="script">
      <copy>primes.sbatch</copy>
    </fileset>

    <step name="count">
      <use>size,script</use>
      <do done_file="ready">sbatch --nodes=$nodes --output=job.out primes.sbatch $limit</do>
    </step>

    <patternset name="figures">
      <pattern name="primes" type="int">primes=$jube_pat_int</pattern>
      <pattern name="run_time" type="int" unit="ms">milliseconds=$jube_pat_int</pattern>
    </patternset>

    <analyser name="output">
      <use>figures</use>
      <analyse step="count"><file>job.out</file></analyse>
    </analyser>

    <result>
      <use>output</use>
      <table name="scaling" style="pretty" sort="nodes">
        <column>nodes</column>
        <column>primes</column>
        <column>run_time</column>
      </table>
    </result>
  </benchmark>
</jube>
