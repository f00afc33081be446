<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
 <object type="Machine" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0x3" allowed_nodeset="0x3">
  <object type="Package" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
   <object type="NUMANode" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
   <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[10-2f]">
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[11-2d]" pci_busid="0000:10:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
     <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[12-2d]" pci_busid="0000:11:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[16-19]" pci_busid="0000:12:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[17-19]" pci_busid="0000:16:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[18-18]" pci_busid="0000:17:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:18:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[19-19]" pci_busid="0000:17:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:19:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib0" osdev_type="2"/>
          <object type="OSDev" name="mlx5_0" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[26-29]" pci_busid="0000:12:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[27-29]" pci_busid="0000:26:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[28-28]" pci_busid="0000:27:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:28:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[29-29]" pci_busid="0000:27:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:29:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib1" osdev_type="2"/>
          <object type="OSDev" name="mlx5_1" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
     </object>
    </object>
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[2e-2e]" pci_busid="0000:10:02.0" pci_type="0604 [1000:c030] [0000:0000] 00">
     <object type="PCIDev" pci_busid="0000:2e:00.0" pci_type="0200 [8086:1563] [0000:0000] 00">
      <object type="OSDev" name="eth0" osdev_type="2"/>
     </object>
    </object>
   </object>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[30-4f]">
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[31-4d]" pci_busid="0000:30:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
     <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[32-4d]" pci_busid="0000:31:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[36-39]" pci_busid="0000:32:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[37-39]" pci_busid="0000:36:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[38-38]" pci_busid="0000:37:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:38:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[39-39]" pci_busid="0000:37:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:39:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib2" osdev_type="2"/>
          <object type="OSDev" name="mlx5_2" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[46-49]" pci_busid="0000:32:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[47-49]" pci_busid="0000:46:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[48-48]" pci_busid="0000:47:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:48:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[49-49]" pci_busid="0000:47:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:49:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib3" osdev_type="2"/>
          <object type="OSDev" name="mlx5_3" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
     </object>
    </object>
   </object>
  </object>
  <object type="Package" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2">
   <object type="NUMANode" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2"/>
   <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2"/>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[50-6f]">
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[51-6d]" pci_busid="0000:50:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
     <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[52-6d]" pci_busid="0000:51:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[56-59]" pci_busid="0000:52:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[57-59]" pci_busid="0000:56:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[58-58]" pci_busid="0000:57:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:58:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[59-59]" pci_busid="0000:57:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:59:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib4" osdev_type="2"/>
          <object type="OSDev" name="mlx5_4" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[66-69]" pci_busid="0000:52:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[67-69]" pci_busid="0000:66:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[68-68]" pci_busid="0000:67:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:68:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[69-69]" pci_busid="0000:67:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:69:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib5" osdev_type="2"/>
          <object type="OSDev" name="mlx5_5" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
     </object>
    </object>
   </object>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[70-8f]">
    <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[71-8d]" pci_busid="0000:70:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
     <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[72-8d]" pci_busid="0000:71:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[76-79]" pci_busid="0000:72:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[77-79]" pci_busid="0000:76:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[78-78]" pci_busid="0000:77:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:78:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[79-79]" pci_busid="0000:77:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:79:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib6" osdev_type="2"/>
          <object type="OSDev" name="mlx5_6" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
      <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[86-89]" pci_busid="0000:72:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
       <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[87-89]" pci_busid="0000:86:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[88-88]" pci_busid="0000:87:00.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:88:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>
        </object>
        <object type="Bridge" bridge_type="1-1" depth="5" bridge_pci="0000:[89-89]" pci_busid="0000:87:01.0" pci_type="0604 [1000:c030] [0000:0000] 00">
         <object type="PCIDev" pci_busid="0000:89:00.0" pci_type="0207 [15b3:1021] [0000:0000] 00">
          <object type="OSDev" name="ib7" osdev_type="2"/>
          <object type="OSDev" name="mlx5_7" osdev_type="3"/>
         </object>
        </object>
       </object>
      </object>
     </object>
    </object>
   </object>
  </object>
 </object>
</topology>
